"""Integers in few bytes, which a general compressor then shrinks quickly and well."""

import numpy as np

from readtrend.arrays import Ints
from readtrend.compiled import kernel

_NO_STEP, _JUMP = 7, 15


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
    previous = np.int64(0)
    for byte in packed:
        if byte >= 128:
            bits |= np.uint64(byte & 127) << shift
            shift += np.uint64(7)
            continue
        bits |= np.uint64(byte) << shift
        step = np.int64(bits >> np.uint64(1)) ^ -np.int64(bits & np.uint64(1))
        previous = step + previous if as_steps else step
        values[size] = previous
        size += np.uint64(1)
        bits = shift = np.uint64(0)
    return values[:size]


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
    depth = np.empty(2 * len(halves), dtype=np.int32)
    n_jumps = level = 0
    for pair in range(len(halves)):
        for side in range(2):
            half = halves[pair] >> 4 * side & 15
            if half == _JUMP and n_jumps < len(jumps):
                level += jumps[n_jumps]
                n_jumps += 1
            else:
                level += half - _NO_STEP
            depth[np.uint64(2 * pair + side)] = level
    return depth
