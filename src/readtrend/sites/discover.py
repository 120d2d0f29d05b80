"""Find the alleles that somebody may carry, from everybody's counts and nobody's status."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pysam

from readtrend.arrays import Bools, Floats, Ints
from readtrend.counting.alleles import BASES, decode_allele
from readtrend.counting.layout import Stretch
from readtrend.counting.store import Cells, Stores

ERROR = 0.001
"""The chance of one particular wrong read that discovery assumes."""
MIN_PERSON_ODDS = 1e4
"""Keep an allele if one person's reads favour a heterozygote by this much."""
MIN_POOLED_ODDS = 1e3
"""Keep an allele if all reads together favour some share of carriers by this much."""

_CARRIER_SHARES = 0.5 * 0.25 ** np.arange(6)
# Evidence is summed in whole steps, so that the order of people cannot change the sum.
_STEPS_PER_UNIT = 1000
_PEOPLE_AT_ONCE = 256


def discover_sites(stores: Sequence[Path], regions: pd.DataFrame, reference: Path) -> pd.DataFrame:
    """The left-normalised alleles whose REF overlaps a region, as chrom, pos, ref and alt."""
    people = Stores(stores)
    blocks = people.blocks_near(regions)
    candidates = _candidates(people, list(blocks))
    rows: list[tuple[str, int, str, str]] = []
    with pysam.FastaFile(str(reference)) as fasta:
        for number, near in blocks.items():
            block, found = people.layout[number], candidates[candidates["block"] == number]
            positions = block.position_of(found["offset"].to_numpy())
            alleles = found["allele"].to_numpy()
            wanted = _overlap(positions, positions + 1 - np.minimum(alleles, 0), near)
            rows += _spell(fasta, block, positions[wanted], alleles[wanted])
    return pd.DataFrame(rows, columns=["chrom", "pos", "ref", "alt"]).astype(
        {"chrom": str, "pos": np.int64, "ref": str, "alt": str}
    )


def _candidates(people: Stores, blocks: list[int]) -> pd.DataFrame:
    """The block, offset and allele of everything with enough evidence."""
    n_people = len(people.paths)
    keys = ["block", "offset", "allele"]
    evidence: list[pd.DataFrame] = []
    for first in range(0, n_people, _PEOPLE_AT_ONCE):
        suspects = [np.empty((5, 0), dtype=np.int64)] + [
            _suspects(block, cells)
            for person in range(first, min(first + _PEOPLE_AT_ONCE, n_people))
            for block, cells in zip(blocks, people.cells(person, blocks), strict=True)
        ]
        *where, reads, informative = np.concatenate(suspects, axis=1)
        log_odds = _log_odds(reads, informative)
        # What this person adds to the log likelihood, beyond a person who is surely no carrier.
        gains = np.logaddexp(0, log_odds[:, None] + np.log(_CARRIER_SHARES / (1 - _CARRIER_SHARES)))
        table = pd.DataFrame(np.rint(gains * _STEPS_PER_UNIT).astype(np.int64))
        table = table.assign(convincing=1 * (log_odds >= np.log(MIN_PERSON_ODDS)))
        table = table.assign(**dict(zip(keys, where, strict=True)))
        evidence = [pd.concat([*evidence, table]).groupby(keys, as_index=False).sum()]
    total = evidence[0]
    gains = total[list(range(len(_CARRIER_SHARES)))].to_numpy() / _STEPS_PER_UNIT
    pooled = (gains + n_people * np.log1p(-_CARRIER_SHARES)).max(axis=1)
    kept: Bools = (total["convincing"].to_numpy() > 0) | (pooled >= np.log(MIN_POOLED_ODDS))
    return total[kept][keys]


def _suspects(block: int, cells: Cells) -> Ints:
    """The cells that look more like a heterozygote than like errors, under their block number."""
    suspect = np.flatnonzero(_log_odds(cells.reads, cells.informative) > 0)
    return np.array([np.full(len(suspect), block), *(column[suspect] for column in cells)])


def _log_odds(reads: Ints, informative: Ints) -> Floats:
    """The log likelihood ratio of a heterozygote to a person without the allele."""
    log_odds: Floats = reads * np.log((1 - ERROR) / ERROR) + informative * np.log(0.5 / (1 - ERROR))
    return log_odds


def _overlap(starts: Ints, ends: Ints, regions: pd.DataFrame) -> Bools:
    """Whether each interval overlaps some region."""
    begun = np.searchsorted(np.sort(regions["start"]), ends)
    over = np.searchsorted(np.sort(regions["end"]), starts, side="right")
    return begun > over


def _spell(
    fasta: pysam.FastaFile, block: Stretch, positions: Ints, alleles: Ints
) -> Iterator[tuple[str, int, str, str]]:
    for position, allele in zip(positions.tolist(), alleles.tolist(), strict=True):
        sequence = fasta.fetch(block.contig, position, position + 1 - min(allele, 0)).upper()
        ref, alt = decode_allele(allele, sequence)
        if set(ref) <= set(BASES):
            yield block.contig, position + 1, ref, alt
