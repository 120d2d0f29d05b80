"""BGZF, the blocks of gzip that a BAM file consists of, inflated by libdeflate."""

from collections.abc import Iterator
from io import BufferedReader

import deflate

BLOCK_HEADER = bytes.fromhex("1f8b08040000000000ff060042430200")
"""How a block starts. Its size, less one, follows in two bytes."""
END_MARKER = BLOCK_HEADER + b"\x1b\0\3" + bytes(9)
MAX_BLOCK = 1 << 16
_LARGEST_EMPTY_BLOCK = 40


def inflate(stream: BufferedReader, up_to_marker: bool = False) -> Iterator[bytearray]:
    """The content of each block from here on, or up to the next end marker."""
    while header := stream.read(len(BLOCK_HEADER) + 2):
        size = int.from_bytes(header[-2:], "little") + 1
        block = header + stream.read(max(size - len(header), 0))
        try:
            content = deflate.gzip_decompress(block) if len(block) == size else None
        except (deflate.DeflateError, ValueError):
            content = None
        if content:
            yield content
        # libdeflate takes a block's word for it that it is empty.
        elif content is None or size > _LARGEST_EMPTY_BLOCK:
            raise ValueError("a compressed block is damaged or cut short")
        elif up_to_marker:
            return


def inflate_from(stream: BufferedReader, virtual_offset: int) -> Iterator[bytearray]:
    """The content from a place that an index names."""
    block, skip = divmod(virtual_offset, MAX_BLOCK)
    stream.seek(block)
    blocks = inflate(stream)
    yield next(blocks, bytearray())[skip:]
    yield from blocks


def after_header(blocks: Iterator[bytearray]) -> Iterator[bytearray]:
    """The records of a BAM stream."""
    pending = bytearray()

    def take(size: int) -> int:
        while len(pending) < size:
            if not (block := next(blocks, b"")):
                raise ValueError("the header is cut short")
            pending.extend(block)
        last_int32 = int.from_bytes(pending[size - 4 : size], "little")
        del pending[:size]
        return last_int32

    text_size = take(8)
    for _ in range(take(text_size + 4)):
        take(take(4) + 4)
    yield pending
    yield from blocks
