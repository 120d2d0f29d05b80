"""Find the alleles that somebody may carry, from everybody's counts and nobody's status."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pysam

from readtrend.arrays import Bools, Floats, Ints
from readtrend.compiled import kernel
from readtrend.counts.alleles import BASES, decode_allele
from readtrend.counts.container import read_header
from readtrend.counts.header import Header
from readtrend.counts.layout import Stretch
from readtrend.counts.store import Stores

ERROR_RANGE = 0.001, 0.1
"""The least and the most that discovery assumes for the chance of one particular wrong read."""
INDEL_CLUSTERING = 10
"""How much likelier a wrong indel is where it tends to occur, in repeats, than on average."""
MIN_PERSON_ODDS = 1e4
"""Keep an allele if one person's reads favour a heterozygote by this much."""
MIN_POOLED_ODDS = 1e3
"""Keep an allele if all reads together favour some share of carriers by this much."""

_CARRIER_SHARES = 0.5 * 0.25 ** np.arange(6)
# Evidence is summed in whole steps, so that the order of people cannot change the sum.
_STEPS_PER_UNIT = 1000
_PEOPLE_AT_ONCE = 1024
_KEY = ["position", "allele"]


def discover_sites(stores: Sequence[Path], regions: pd.DataFrame, reference: Path) -> pd.DataFrame:
    """The left-normalised alleles whose REF overlaps a region, as chrom, pos, ref and alt."""
    people = Stores(stores)
    blocks = people.blocks_near(regions)
    evidence: dict[int, pd.DataFrame] = {}
    for first in range(0, len(stores), _PEOPLE_AT_ONCE):
        suspects: dict[int, list[tuple[Ints, Ints, Floats]]] = {number: [] for number in blocks}
        for person in range(first, min(first + _PEOPLE_AT_ONCE, len(stores))):
            weights = _weights(read_header(stores[person]))
            for number, cells in zip(blocks, people.cells(person, list(blocks)), strict=True):
                suspects[number].append(_suspects(*cells, weights))
        for number, batch in suspects.items():
            more = _evidence(*map(np.concatenate, zip(*batch, strict=True)))
            evidence[number] = pd.concat([evidence.get(number), more]).groupby(_KEY).sum()

    rows: list[tuple[str, int, str, str]] = []
    with pysam.FastaFile(str(reference)) as fasta:
        for number, near in blocks.items():
            block = people.layout[number]
            positions, alleles = _convincing(evidence[number], len(stores))
            wanted = _overlap(positions, positions + 1 - np.minimum(alleles, 0), near)
            rows += _spell(fasta, block, positions[wanted], alleles[wanted])
    return pd.DataFrame(rows, columns=["chrom", "pos", "ref", "alt"]).astype(
        {"chrom": str, "pos": np.int64, "ref": str, "alt": str}
    )


def _weights(header: Header) -> Floats:
    """What an alternate read, and any read, add to a person's log odds of being a heterozygote."""
    rates = header.substitution_rate, header.indel_rate * INDEL_CLUSTERING
    error = np.clip(rates, *ERROR_RANGE)
    return np.log([(1 - error) / error, 0.5 / (1 - error)])


@kernel
def _suspects(
    position: Ints, allele: Ints, alt: Ints, depth: Ints, weights: Floats
) -> tuple[Ints, Ints, Floats]:
    """The position, allele and log odds of what looks more like a heterozygote than like errors."""
    log_odds = np.empty(len(allele))
    for cell in range(len(allele)):
        kind = int(not 0 <= allele[cell] < len(BASES))
        log_odds[cell] = alt[cell] * weights[0, kind] + depth[cell] * weights[1, kind]
    rows = np.flatnonzero(log_odds > 0)
    return position[rows], allele[rows], log_odds[rows]


def _evidence(position: Ints, allele: Ints, log_odds: Floats) -> pd.DataFrame:
    """What each suspect adds to the log likelihood of each share, beyond a sure non-carrier."""
    clear = log_odds >= np.log(MIN_PERSON_ODDS)
    cells = pd.DataFrame({"position": position, "allele": allele, "clear_carriers": 1 * clear})
    telling = ~(clear & cells.duplicated().to_numpy())  # One clear carrier is as good as many.
    odds = log_odds[telling, None] + np.log(_CARRIER_SHARES / (1 - _CARRIER_SHARES))
    gains = pd.DataFrame(np.rint(np.logaddexp(0, odds) * _STEPS_PER_UNIT).astype(np.int64))
    return pd.concat([cells[telling].reset_index(drop=True), gains], axis=1).set_index(_KEY)


def _convincing(evidence: pd.DataFrame, n_people: int) -> tuple[Ints, Ints]:
    """The positions and alleles that have enough evidence."""
    gains = evidence.drop(columns="clear_carriers").to_numpy() / _STEPS_PER_UNIT
    pooled = (gains + n_people * np.log1p(-_CARRIER_SHARES)).max(axis=1)
    kept = evidence[(evidence["clear_carriers"] > 0) | (pooled >= np.log(MIN_POOLED_ODDS))]
    positions, alleles = kept.reset_index()[_KEY].to_numpy(np.int64).T
    return positions, alleles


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
