"""Work out what an allele does to a gene's coding transcripts."""

from itertools import pairwise
from typing import NamedTuple

from readtrend.formats.reference import Fetch
from readtrend.variants.terms import rank
from readtrend.variants.transcripts import MIN_INTRON, SPLICE_BASES, Transcript, reverse_complement


class Edit(NamedTuple):
    """The bases from start up to end are replaced."""

    start: int
    end: int
    bases: str


def consequence(pos: int, ref: str, alt: str, transcripts: list[Transcript], fetch: Fetch) -> str:
    """The most severe term over the transcripts, for a normalised allele."""
    shared = int(ref[0] == alt[0])  # the base that anchors an indel
    leftmost = Edit(pos - 1 + shared, pos - 1 + len(ref), alt[shared:])
    # An indel in a repeat spares a splice site or codon if any of its placements does.
    edits = [leftmost] if len(ref) == len(alt) else [_shifted_right(leftmost, fetch), leftmost]
    terms = (max((_effect(edit, t) for edit in edits), key=rank) for t in transcripts)
    return min(terms, key=rank)


def _shifted_right(edit: Edit, fetch: Fetch) -> Edit:
    start, end, inserted = edit
    if inserted and end > start:
        return edit
    moved = inserted or fetch(start, end)
    while moved and fetch(end, end + 1) == moved[0] != "N":
        start, end, moved = start + 1, end + 1, moved[1:] + moved[0]
    return Edit(start, end, moved if inserted else "")


def _effect(edit: Edit, transcript: Transcript) -> str:
    start, end, bases = edit
    parts = transcript.parts
    if end <= parts[0][0] or start >= parts[-1][1]:
        before = (end <= parts[0][0]) != transcript.reverse
        return "5_prime_UTR_variant" if before else "3_prime_UTR_variant"
    for (_, left), (right, _) in pairwise(parts):
        if start < right and end > left and right - left >= MIN_INTRON:
            at_left, at_right = start < left + SPLICE_BASES, end > right - SPLICE_BASES
            if not at_left and not at_right:
                return "intron_variant"
            is_donor = at_left != transcript.reverse
            return "splice_donor_variant" if is_donor else "splice_acceptor_variant"
    first, last = _coding_offset(start, parts), _coding_offset(end, parts)
    if len(bases) == end - start:
        bases = bases[max(0, parts[0][0] - start) :][: last - first]
    if transcript.reverse:
        size = len(transcript.sequence)
        first, last, bases = size - last, size - first, reverse_complement(bases)
    return _coding_effect(Edit(first, last, bases), transcript)


def _coding_offset(position: int, parts: list[tuple[int, int]]) -> int:
    return sum(min(position, end) - start for start, end in parts if start < position)


def _coding_effect(edit: Edit, transcript: Transcript) -> str:
    start, end, bases = edit
    growth = len(bases) - (end - start)
    if growth % 3:
        return "frameshift_variant"
    sequence = transcript.sequence
    left = start - (start - transcript.phase) % 3
    right = end + (transcript.phase - end) % 3
    before = transcript.translate(sequence[left:right])
    after = transcript.translate(sequence[left:start] + bases + sequence[end:right])
    if left < 0 or "X" in before or not before + after:
        return "coding_sequence_variant"
    if left == 0 and sequence.startswith("ATG") and not after.startswith("M"):
        return "start_lost"
    if "*" in before:
        return "stop_retained_variant" if "*" in after else "stop_lost"
    if "*" in after:
        return "stop_gained"
    if growth:
        return "inframe_insertion" if growth > 0 else "inframe_deletion"
    return "synonymous_variant" if before == after else "missense_variant"
