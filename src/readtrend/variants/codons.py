"""Alleles that people carry together, and that change the same codons."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from readtrend.arrays import Bools, Ints, Phase, Reads, blocks, stack, sum_by, take
from readtrend.formats.reference import Fetch
from readtrend.variants.effects import Effect, consequence, joint_consequence
from readtrend.variants.terms import class_of
from readtrend.variants.transcripts import Transcript

Change = tuple[int, str, str]
"""The position, ref and alt of an allele whose contig is known."""

_FEWEST_READS = 2
_LEAST_SHARE = 0.15
"""Of a person's reads. Fewer alternate ones are taken for errors."""
_NEARLY_ALL = 0.9
"""Of an indel's carriers. It is a loss of function in any who have it alone."""


def companions(
    sites: pd.DataFrame, phase: Phase, read: Callable[[Ints], Reads], n_people: int
) -> dict[int, list[int]]:
    """For an allele's row, the others that it goes with and that may alter its consequence.

    So a rare allele that arose beside a common one has it as companion, but not the reverse.
    """

    def of_carriers(rows: Ints) -> Iterator[tuple[int, Ints]]:
        for block in blocks(len(rows), n_people) if len(rows) else []:
            alt, depth = read(rows[block])
            clear = (alt >= _FEWEST_READS) & (alt >= _LEAST_SHARE * depth)
            yield from zip(rows[block].tolist(), alt * clear, strict=True)

    pos, gene = sites["pos"].to_numpy(), pd.factorize(sites["gene"])[0]
    usable = (sites["excluded"] == "").to_numpy()
    single = (sites["ref"].str.len() + sites["alt"].str.len() == 2).to_numpy()
    ends = np.array([phase.site, phase.other_site])
    linked = (gene[ends[0]] == gene[ends[1]]) & usable[ends].all(axis=0)
    linked &= phase.together >= _LEAST_SHARE * (phase.together + phase.apart)
    close = np.isin(abs(pos[ends[0]] - pos[ends[1]]), (1, 2)) & single[ends].all(axis=0)
    in_codon = take(phase, linked & close & (phase.together >= _FEWEST_READS))
    # Indels on the same fragments, and the substitutions that may lie between them.
    paired = ends[:, linked & ~single[ends].any(axis=0)]
    beside = ends[:, linked & np.isin(ends, paired).any(axis=0)]
    with_indels = take(phase, linked & np.isin(ends, beside).all(axis=0))

    found: dict[int, set[int]] = {}
    for links, goes_with in (in_codon, _in_most_reads), (with_indels, _in_nearly_all_carriers):
        back = links._replace(site=links.other_site, other_site=links.site)
        links = stack([links, back])
        links = take(links, np.argsort(links.site))
        for row, reads in of_carriers(np.unique(links.site)):
            own = take(links, slice(*np.searchsorted(links.site, [row, row + 1])))
            others, other = np.unique(own.other_site, return_inverse=True)
            found.setdefault(row, set()).update(others[goes_with(own, other, reads)].tolist())
    return {row: sorted(others) for row, others in found.items() if others}


def _in_most_reads(links: Phase, other: Ints, reads: Ints) -> Bools:
    return sum_by(other, links.together.astype(float)) > int(reads.sum()) / 2


def _in_nearly_all_carriers(links: Phase, other: Ints, reads: Ints) -> Bools:
    """By people and not by reads, of which few may reach from one allele to the other."""
    # A person whose fragments often show one alone may have it on the other chromosome too.
    has_both = (reads[links.person] > 0) & (links.together >= 2 * links.apart)
    carriers = sum_by(other, has_both.astype(float))
    enough = sum_by(other, links.together.astype(float)) >= _FEWEST_READS
    return enough & (carriers >= _NEARLY_ALL * (np.count_nonzero(reads) or 1))


def joint_effect(
    own: Change, others: list[Change], transcripts: list[Transcript], fetch: Fetch
) -> Effect | None:
    """The effect of an allele together with its companions, or None if they have no bearing."""
    if replacement := _replacement(own, others, fetch):
        effect = consequence(*replacement, transcripts, fetch)
        if class_of(effect.terms) != "lof":
            return effect
    close = [each for each in others if not _gain(each) and abs(each[0] - own[0]) <= 2]
    return joint_consequence(own, close, transcripts, fetch) if close and not _gain(own) else None


def _replacement(own: Change, others: list[Change], fetch: Fetch) -> Change | None:
    """As one allele, the stretch that indels take out of frame and back, if `own` is part of it."""
    if sum(map(_gain, [own, *others])) % 3:
        return None
    stretches: list[list[Change]] = []
    reach = gained = 0
    for allele in sorted([own, *others], key=_replaced):
        start, end = _replaced(allele)
        if start < reach:  # They cannot both be true as they are written.
            return None
        if not stretches or (gained % 3 == 0 and start - reach >= 2):  # No codon is shared.
            stretches.append([])
        stretches[-1].append(allele)
        reach, gained = end, gained + _gain(allele)
    stretch = next(each for each in stretches if own in each)
    if sum(_gain(each) != 0 for each in stretch) < 2:
        return None
    first = stretch[0][0]
    alt = ref = fetch(first - 1, _replaced(stretch[-1])[1])
    for allele in reversed(stretch):
        start, end = (at - first + 1 for at in _replaced(allele))
        alt = alt[:start] + allele[2][bool(_gain(allele)) :] + alt[end:]
    return first, ref, alt


def _gain(allele: Change) -> int:
    return len(allele[2]) - len(allele[1])


def _replaced(allele: Change) -> tuple[int, int]:
    """The start and end of the reference bases, without the one that anchors an indel."""
    pos, ref, _ = allele
    return pos - 1 + bool(_gain(allele)), pos - 1 + len(ref)
