"""Reconcile the ways in which files spell one contig."""

import re
from collections.abc import Iterable
from functools import cache

_HUMAN_ACCESSIONS = {
    **{f"NC_{number:06}": str(number) for number in range(1, 23)},
    "NC_000023": "X",
    "NC_000024": "Y",
    "NC_012920": "MT",
}
_PLINK_CODES = {"23": "X", "24": "Y", "26": "MT"} | dict.fromkeys(["25", "XY", "PAR1", "PAR2"], "X")


@cache
def plain_name(contig: str) -> str:
    """The spelling that chr20, 20 and NC_000020.11 share, as do chrM and MT."""
    name = re.sub("^CHR", "", contig.upper())
    return "MT" if name == "M" else _HUMAN_ACCESSIONS.get(name.partition(".")[0], name)


def human_name(contig: str) -> str:
    """The plain name in a human genome, where 23 is PLINK's code for X."""
    return _PLINK_CODES.get(plain_name(contig), plain_name(contig))


def may_be_human(contigs: Iterable[str]) -> bool:
    """False if they show that 23 is a chromosome of its own, as it is in cattle."""
    names = set(map(plain_name, contigs))
    return "27" not in names and not {"23", "X"} <= names


def match_contigs(names: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """Map each name to its spelling among `known`. Names with no match are left out."""
    exact = {contig: contig for contig in known}
    plain = {plain_name(contig): contig for contig in reversed(exact)}
    matches = {name: exact.get(name) or plain.get(plain_name(name)) for name in names}
    if not all(matches.values()) and may_be_human(exact) and "27" not in map(plain_name, matches):
        coded = {human_name(contig): contig for contig in reversed(exact)}
        for name, match in matches.items():
            matches[name] = match or plain.get(human_name(name)) or coded.get(plain_name(name))
    return {name: match for name, match in matches.items() if match}
