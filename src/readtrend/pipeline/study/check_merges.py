"""Notice people or batches that have reads only where they carry a variant.

VCFs that were called apart and then merged leave them so. Their variants would seem common.
"""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
import pandas as pd

from readtrend.arrays import Bools, Ints
from readtrend.formats.text import some
from readtrend.formats.vcf import Record
from readtrend.variants.depths import DepthReader

_CARRIERS_SHARE_OF_READS = 0.1
_MOST_BARE_CALLS_OF_BATCH = 0.1
_FEWEST_TELLING_SITES, _FEWEST_TELLING_PEOPLE = 10, 3
_TELLING_SHARE_OF_BATCH = 0.25
_STRAY_SITES = 0.1
"""A batch that was called apart has reads at under this share of the others' own variants."""
_DECISIVE_ODDS = 1000
"""A joint call reaches these odds for a merge at most once in as many times."""


class WhoHasReads:
    """Only positions at which most people are not carriers can tell."""

    def __init__(self, samples: list[str]) -> None:
        self._samples, self._records = pd.Index(samples), 0
        self._bare = np.zeros(len(samples), dtype=int)
        self._positions: list[Bools] = []

    def add(self, reader: DepthReader, records: list[Record]) -> None:
        found = zip(records, reader.counts(records), strict=True)
        for _, together in groupby(found, lambda pair: pair[0][:2]):
            if usable := [counts for _, counts in together if not isinstance(counts, str)]:
                self._add_position(np.concatenate(usable, dtype=np.int32))
        self._bare += reader.bare_calls()
        self._records += len(records)

    def _add_position(self, counts: Ints) -> None:
        """Carrying the allele of any of its records counts."""
        (alt, depth, other), alternate = counts[0], counts[:, 0].sum(axis=0)
        total = depth - alt - other + alternate
        carrier = alternate > _CARRIERS_SHARE_OF_READS * total
        if 2 * np.count_nonzero(carrier) < len(carrier):
            self._positions.append(np.array([total > 0, carrier, carrier & (alternate > 1)]))

    def faults(self, people: pd.DataFrame) -> Iterator[str]:
        """What is wrong, for the analysed people and their batches."""
        columns = self._samples.get_indexer(pd.Index(people["sample"]))
        people = people.assign(bare=self._bare[columns] / max(self._records, 1))
        bare = people.groupby("batch")["bare"].mean()
        if bare.max() > _MOST_BARE_CALLS_OF_BATCH:
            yield (
                f"in the batch '{bare.idxmax()}', {bare.max():.0%} of the first calls are 0/0 with "
                "neither AD nor DP. Only the carriers would count, and seem common. Export the "
                "file with FORMAT/DP for everybody, or give alignments."
            )
        if not self._positions:
            return
        covered, carrier, clear = np.stack(self._positions, axis=1)[..., columns]
        if len(alone := _called_alone(people, covered, carrier)):
            yield (
                f"{some(alone['sample'], 3)} have reads only at the variants that they carry "
                f"(batch {some(sorted(set(alone['batch'])), 3)}), as when single-sample VCFs are "
                "merged. Call everybody jointly, or give alignments."
            )
        if apart := list(_called_apart(people, covered, clear)):
            yield (
                f"the batch '{apart[0]}' has reads only at the variants that somebody in it "
                "carries, as when VCFs that were called apart are merged. Its variants would seem "
                "common. Call everybody jointly, or give alignments."
            )


def _called_alone(people: pd.DataFrame, covered: Bools, carrier: Bools) -> pd.DataFrame:
    """Those who have reads at few positions and carry most of these, unless that is chance."""
    people = people.assign(covered=covered.sum(axis=0), carried=carrier.sum(axis=0))
    people = people[people["covered"] > 0]
    suspect = (2 * people["carried"] > people["covered"]) & (2 * people["covered"] < len(covered))
    # Somebody with a few variants tells nothing, but a batch of such people does.
    in_batch = suspect.groupby(people["batch"]).transform("mean") >= _TELLING_SHARE_OF_BATCH
    telling = people["carried"] >= _FEWEST_TELLING_SITES
    found = people[suspect & (in_batch | telling)]
    is_sure = len(found) >= _FEWEST_TELLING_PEOPLE or (suspect & in_batch & telling).any()
    return found if is_sure else found[:0]


def _called_apart(people: pd.DataFrame, covered: Bools, carrier: Bools) -> Iterator[str]:
    """The batches that lack reads at the others' variants, and have a carrier wherever they do.

    Another kit lacks reads too. But where it has some, the carriers fall in its batch by chance.
    """
    with_reads, carriers = covered.sum(axis=1), carrier.sum(axis=1)
    for batch, members in people.groupby("batch").indices.items():
        own, has_carrier = covered[:, members].sum(axis=1), carrier[:, members].any(axis=1)
        strays = np.count_nonzero(own[~has_carrier])
        if strays >= _STRAY_SITES * np.count_nonzero(~has_carrier):
            continue
        # The hypergeometric chance that the batch has none of a position's carriers.
        counts = np.column_stack([own, with_reads, carriers])[has_carrier]
        none = np.array([np.prod((1 - n / (of - np.arange(k))).clip(0)) for n, of, k in counts])
        log_odds = np.log((1 - _STRAY_SITES * none) / (1 - none)).sum()
        if log_odds + strays * np.log(_STRAY_SITES) > np.log(_DECISIVE_ODDS):
            yield str(batch)
