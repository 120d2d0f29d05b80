"""Open users' text files, and quote from them in messages."""

import difflib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from xopen import xopen

from readtrend.errors import InputError

MEGABYTE = 10**6
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]


def locate(name: str | Path, folder: Path) -> Path:
    """The file that is meant by a path in a file of this folder."""
    return folder / os.path.expanduser(name)  # noqa: PTH111 (Path's raises on an unknown ~user)


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """Open a file, compressed or not. A failure to read it becomes an InputError."""
    try:
        with xopen(path, "rb", threads=0) as stream:
            yield stream
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each decompressor has errors of its own
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{path}: {error.strerror}. Check the path.") from None
        raise InputError(f"{path} is truncated or damaged ({error}). Copy it again.") from None


def extension(path: Path) -> str:
    """In lower case, and without that of a compression."""
    name = path.name.lower()
    return Path(re.sub(r"\.(b?gz|bz2|xz|zst)$", "", name)).suffix


def refuse_unreadable(path: Path) -> None:
    with open_bytes(path) as stream:
        if not stream.read(1):
            raise InputError(f"{path} is empty. Save or copy it again.")


def read_top(path: Path) -> str:
    """The start of a file, by which its kind and its genome build are told."""
    with open_bytes(path) as stream:
        return stream.read(MEGABYTE).decode("utf-8-sig", errors="replace")


def read_text(path: Path, max_megabytes: int) -> str:
    """The whole of a file, with every kind of line ending as a newline."""
    from bs4.dammit import UnicodeDammit  # most jobs read no text, and start faster without it

    refuse_unreadable(path)
    with open_bytes(path) as stream:
        data = stream.read(max_megabytes * MEGABYTE + 1)
    if len(data) > max_megabytes * MEGABYTE:
        raise InputError(
            f"{path} is larger than the limit of {max_megabytes} MB for this kind of file. "
            "Is it the file you meant?"
        )
    text = UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"{path} is not a text file: it holds NUL bytes. Save it as UTF-8 text.")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "")  # of joined files


def some(items: Iterable[object], shown: int = 5) -> str:
    """The first few items, and how many more there are. Any but a path is cut short."""
    texts = [str(item) if isinstance(item, Path) else str(item)[:80] for item in items]
    more = f" and {len(texts) - shown:,} more" if len(texts) > shown else ""
    return ", ".join(texts[:shown]) + more


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to `word`, or else the choices."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    if nearest := difflib.get_close_matches(word.lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[nearest[0]]}'?"
    return f"The choices are: {some(by_lower_case.values(), 25) or 'none'}."
