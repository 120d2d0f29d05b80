"""Integers in few bytes, which a general compressor then shrinks quickly and well."""

import numpy as np

from readtrend.arrays import Ints
from readtrend.compiled import kernel

_NO_STEP, _JUMP = 7, 15
_CHUNK = 256

# The two depths of a byte are worked out together, as the two halves of an int64.
_BOTH = 1 + (1 << 32)
_SECOND, _FIRST = np.array(np.divmod(np.arange(256), 16)) - _NO_STEP
_RISES = _FIRST * _BOTH + (_SECOND << 32)
_HAS_JUMP = 1
_NET_RISES = np.where(np.maximum(_FIRST, _SECOND) > _NO_STEP, _HAS_JUMP, (_FIRST + _SECOND) * _BOTH)


@kernel
def pack(values: Ints, as_steps: bool) -> Ints:
    """Zigzag LEB128 bytes of int64 values, or of the step from each to the next."""
    packed = np.empty(10 * len(values), dtype=np.uint8)
    size = previous = 0
    for value in values:
        step = value - previous
        previous = value * as_steps
        rest = np.uint64((step << 1) ^ (step >> 63))
        while rest >= np.uint64(128):
            packed[size] = rest | np.uint64(128)
            rest >>= np.uint64(7)
            size += 1
        packed[size] = rest
        size += 1
    return packed[:size]


@kernel
def unpack(packed: Ints, as_steps: bool) -> Ints:
    """The inverse of `pack`."""
    values = np.empty(len(packed), dtype=np.int64)
    size = bits = shift = np.uint64(0)
    for first in range(0, len(packed), _CHUNK):
        start, n, highest = np.uint64(first), min(_CHUNK, len(packed) - first), np.uint8(0)
        for i in range(n):  # Most chunks have only values of one byte.
            byte = packed[start + np.uint64(i)]
            values[size + np.uint64(i)], highest = _signed(np.uint64(byte)), max(highest, byte)
        if highest < 128 and not shift:
            size += np.uint64(n)
            continue
        for i in range(n):  # No branch could be foreseen here.
            byte = packed[start + np.uint64(i)]
            bits |= np.uint64(byte & 127) << shift
            values[size], goes_on = _signed(bits), np.uint64(byte >> 7)
            size += np.uint64(1) - goes_on
            bits, shift = bits * goes_on, (shift + np.uint64(7)) * goes_on
    if as_steps:
        add_up(values[:size])
    return values[:size]


@kernel
def _signed(bits: np.uint64) -> np.int64:
    return np.int64(bits >> np.uint64(1)) ^ -np.int64(bits & np.uint64(1))


@kernel
def add_up(steps: Ints) -> None:
    total = 0
    for i in range(len(steps)):
        steps[i] = total = total + steps[i]


@kernel
def pack_depth(depth: Ints) -> tuple[Ints, Ints]:
    """The steps from base to base as half-bytes, and the larger steps that those cannot hold."""
    halves = np.empty((len(depth) + 1) // 2, dtype=np.uint8)
    jumps = np.empty(len(depth), dtype=np.int64)
    n_jumps = previous = 0
    for base in range(len(depth)):
        step, previous = depth[base] - previous, depth[base]
        half = step + _NO_STEP
        if abs(step) > _NO_STEP:
            jumps[n_jumps], half = step, _JUMP
            n_jumps += 1
        at = np.uint64(base >> 1)
        halves[at] = halves[at] | half << 4 if base & 1 else half
    return halves, jumps[:n_jumps]


@kernel
def unpack_depth(halves: Ints, jumps: Ints) -> Ints:
    """The inverse of `pack_depth`, with a value to spare if the length was odd."""
    pairs = np.empty(len(halves), dtype=np.int64)
    n_jumps = level = 0
    for i in range(len(halves)):
        rises, net = _RISES[halves[i]], _NET_RISES[halves[i]]
        if net == _HAS_JUMP:
            first, second = _FIRST[halves[i]], _SECOND[halves[i]]
            if first > _NO_STEP and n_jumps < len(jumps):
                first, n_jumps = jumps[n_jumps], n_jumps + 1
            if second > _NO_STEP and n_jumps < len(jumps):
                second, n_jumps = jumps[n_jumps], n_jumps + 1
            rises, net = first * _BOTH + (second << 32), (first + second) * _BOTH
        pairs[i] = level + rises
        level += net
    return pairs.view(np.int32)
