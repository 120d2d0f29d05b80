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


@cache
def plain_name(contig: str) -> str:
    """The spelling that chr20, 20 and NC_000020.11 share, as do chrM and MT."""
    name = re.sub("^CHR", "", contig.upper())
    return "MT" if name == "M" else _HUMAN_ACCESSIONS.get(name.partition(".")[0], name)


def match_contigs(names: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """Map each name to its spelling among `known`. Names with no match are left out."""
    exact = {contig: contig for contig in known}
    plain = {plain_name(contig): contig for contig in reversed(exact)}
    matches = {name: exact.get(name) or plain.get(plain_name(name)) for name in names}
    return {name: match for name, match in matches.items() if match}
