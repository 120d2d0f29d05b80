"""Work out what an allele does to a gene's coding transcripts."""

from bisect import bisect_left, bisect_right
from functools import lru_cache
from typing import NamedTuple

from readtrend.formats.reference import Fetch
from readtrend.variants.protein import protein_change
from readtrend.variants.terms import RANKS
from readtrend.variants.transcripts import (
    MIN_INTRON,
    SPLICE_BASES,
    Transcript,
    reverse_complement,
    translate,
)

Edit = tuple[int, int, str]
"""The bases from a start up to an end are replaced by these."""

_BASES_AHEAD = 90
"""How far past an indel the first changed amino acid is looked for."""


class Effect(NamedTuple):
    terms: str
    transcript: str
    protein_change: str


def consequence(
    pos: int, ref: str, alt: str, transcripts: list[Transcript], fetch: Fetch
) -> Effect:
    """The most severe effect of a normalised allele, in the first transcript that has it."""
    shared = int(ref[0] == alt[0])  # the base that anchors an indel
    leftmost = pos - 1 + shared, pos - 1 + len(ref), alt[shared:]
    rightmost = leftmost if len(ref) == len(alt) else _shifted_right(leftmost, fetch)
    worst = None
    for transcript in transcripts:
        term, coding = _effect(rightmost, transcript)
        if rightmost != leftmost:
            # An indel in a repeat spares a splice site or codon if any of its placements does.
            other = _effect(leftmost, transcript)
            term, coding = other if RANKS[other[0]] > RANKS[term] else (term, coding)
        if not worst or RANKS[term] < RANKS[worst[0]]:
            worst = term, coding, transcript
    assert worst
    term, coding, transcript = worst
    return Effect(term, transcript.name, _describe(term, coding, transcript) if coding else "")


def joint_consequence(
    own: tuple[int, str, str],
    companions: list[tuple[int, str, str]],
    transcripts: list[Transcript],
    fetch: Fetch,
) -> Effect | None:
    """The effect of a substitution together with those of its companions that share its codon.

    None if no transcript has one of them in the same codon.
    """

    def codon(pos: int, alt: str, transcript: Transcript) -> int | None:
        edit = _effect((pos - 1, pos, alt), transcript)[1]
        return (edit[0] - transcript.phase) // 3 if edit else None

    effects, shared = [], False
    for transcript in transcripts:
        number = codon(own[0], own[2], transcript)
        bases = {pos: alt for pos, _, alt in companions if codon(pos, alt, transcript) == number}
        bases = {own[0]: own[2]} | (bases if number is not None else {})
        shared |= len(bases) > 1
        first, ref = min(bases), fetch(min(bases) - 1, max(bases))
        alt = "".join(bases.get(pos, base) for pos, base in enumerate(ref, first))
        effects.append(consequence(first, ref, alt, [transcript], fetch))
    return min(effects, key=lambda effect: RANKS[effect.terms]) if shared else None


def _shifted_right(edit: Edit, fetch: Fetch) -> Edit:
    start, end, inserted = edit
    if inserted and end > start:
        return edit
    moved = inserted or fetch(start, end)
    while moved and fetch(end, end + 1) == moved[0] != "N":
        start, end, moved = start + 1, end + 1, moved[1:] + moved[0]
    return start, end, moved if inserted else ""


def _effect(edit: Edit, transcript: Transcript) -> tuple[str, Edit | None]:
    """The term, and the edit of the coding sequence if it makes one."""
    start, end, bases = edit
    starts, ends, reverse = transcript.starts, transcript.ends, transcript.reverse
    if end <= starts[0] or start >= ends[-1]:
        before = (end <= starts[0]) != reverse
        return "5_prime_UTR_variant" if before else "3_prime_UTR_variant", None
    part = bisect_right(starts, start) or 1
    while part < len(starts) and ends[part - 1] < end:
        left, right = ends[part - 1], starts[part]
        if right - left >= MIN_INTRON:
            at_left, at_right = start < left + SPLICE_BASES, end > right - SPLICE_BASES
            if not at_left and not at_right:
                return "intron_variant", None
            return "splice_donor_variant" if at_left != reverse else "splice_acceptor_variant", None
        part += 1

    part = bisect_right(ends, start)
    first = last = transcript.offsets[part] + max(start - starts[part], 0)
    if end > start:
        part = bisect_left(starts, end) - 1
        last = transcript.offsets[part] + min(end, ends[part]) - starts[part]
    if len(bases) == end - start != last - first:
        bases = _substituted(edit, transcript)[first:last]
    if reverse:
        size = len(transcript.sequence)
        first, last, bases = size - last, size - first, reverse_complement(bases)
    if (len(bases) - last + first) % 3:
        return "frameshift_variant", (first, last, bases)
    left, old, new, code = _codons((first, last, bases), transcript)
    if left < 0:
        return "coding_sequence_variant", None
    return _term(old, new, code, left == 0 and transcript.has_start), (first, last, bases)


def _substituted(edit: Edit, transcript: Transcript) -> str:
    """The coding bases from left to right, for a substitution that is not read exactly once."""
    start, end, bases = edit
    sequence = transcript.sequence
    old = reverse_complement(sequence) if transcript.reverse else sequence
    places = (at for part in map(range, transcript.starts, transcript.ends) for at in part)
    pairs = zip(places, old, strict=True)
    return "".join(bases[at - start] if start <= at < end else base for at, base in pairs)


def _codons(edit: Edit, transcript: Transcript, ahead: int = 0) -> tuple[int, str, str, str]:
    """Where the codons that an edit touches start, their old and new bases, and their code."""
    start, end, bases = edit
    sequence, code = transcript.sequence, transcript.code
    left = start - (start - transcript.phase) % 3
    right = end + (transcript.phase - end) % 3
    # A TGA that the transcript reads through is selenocysteine.
    inside = sequence[left : min(right, len(sequence) - 3)]
    if code == "standard" and "TGA" in inside and "U" in translate(inside, "selenocysteine"):
        code = "selenocysteine"
    right += ahead
    return left, sequence[left:right], sequence[left:start] + bases + sequence[end:right], code


@lru_cache(maxsize=10_000)
def _term(old: str, new: str, code: str, at_start: bool) -> str:
    before, after = translate(old, code), translate(new, code)
    if "X" in before or not before + after:
        return "coding_sequence_variant"
    if at_start and old and old[:3] != new[:3]:
        if not after.startswith("M"):
            return "start_lost"
        if before[1:] == after[1:]:
            return "start_retained_variant"
    if "*" in before:
        if "*" not in after:
            return "stop_lost"
        before, after = before.partition("*")[0], after.partition("*")[0]
        if before == after:
            return "stop_retained_variant"
    if "*" in after or len(after) < len(before) + min(len(new) - len(old), 0) // 3:
        return "stop_gained"
    if len(old) != len(new):
        return "inframe_insertion" if len(new) > len(old) else "inframe_deletion"
    return "synonymous_variant" if before == after else "missense_variant"


def _describe(term: str, edit: Edit, transcript: Transcript) -> str:
    if term.startswith("start"):
        return "p.Met1?" if term == "start_lost" else "p.Met1="
    is_indel = len(edit[2]) != edit[1] - edit[0]
    left, old, new, code = _codons(edit, transcript, _BASES_AHEAD if is_indel else 0)
    if left < 0:
        return ""
    if is_indel and left >= 3:  # an insertion is named by the amino acid before it
        lead = transcript.sequence[left - 3 : left]
        left, old, new = left - 3, lead + old, lead + new
    number = 1 - -left // 3
    return protein_change(number, translate(old, code), translate(new, code), term)
