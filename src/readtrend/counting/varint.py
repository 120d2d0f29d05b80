"""Integers as zigzag LEB128 bytes, the `sint64` of Protocol Buffers."""

import numpy as np

from readtrend.arrays import Ints
from readtrend.compiled import kernel


@kernel
def pack(values: Ints, as_steps: bool) -> Ints:
    """Encode int64 values, or with `as_steps` the difference of each from the one before."""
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
