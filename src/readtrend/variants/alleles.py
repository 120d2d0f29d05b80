"""One spelling for every allele."""

import re

from readtrend.formats.reference import Fetch

ALLELE = {"chrom": "str", "pos": "int64", "ref": "str", "alt": "str"}
"""The columns that name an allele."""

Allele = tuple[str, int, str, str]

_WRITTEN = re.compile(r"([^:]+?)[:_-]([1-9]\d{0,8})[:_-]([ACGT]+)[:_/>-]([ACGT]+)", re.IGNORECASE)


def parse_allele(name: str) -> Allele | None:
    """What a name like 1:100:A:G stands for."""
    found = _WRITTEN.fullmatch(name)
    return (found[1], int(found[2]), found[3].upper(), found[4].upper()) if found else None


def normalise(pos: int, ref: str, alt: str, fetch: Fetch | None) -> tuple[int, str, str]:
    """The shortest form of an allele, and with a reference to `fetch` from, the leftmost."""
    while ref[-1] == alt[-1] and ref != alt:
        if min(len(ref), len(alt)) == 1:
            if fetch is None or pos <= 1:
                break
            pos -= 1
            before = fetch(pos - 1, pos).upper() or "N"
            ref, alt = before + ref, before + alt
        ref, alt = ref[:-1], alt[:-1]
    while min(len(ref), len(alt)) > 1 and ref[0] == alt[0]:
        pos, ref, alt = pos + 1, ref[1:], alt[1:]
    return pos, ref, alt


def base_change(ref: str, alt: str) -> tuple[int, ...]:
    """The gain in each kind of base, which no padding or shifting of an allele alters."""
    return tuple(alt.count(base) - ref.count(base) for base in "ACGT")


def is_sequence(allele: str) -> bool:
    return bool(allele) and not allele.strip("ACGT")
