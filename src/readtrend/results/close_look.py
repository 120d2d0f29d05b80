"""A closer look at the reads behind one of the strongest results."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from readtrend.arrays import MARKS, Bools, Floats, Ints, Reads, blocks, sum_by, take
from readtrend.association.tables import Columns
from readtrend.association.trend import EXOME_WIDE_P
from readtrend.genotypes.hard_calls import called
from readtrend.results import flags
from readtrend.results.detail import GeneDetail
from readtrend.results.variants import ALLELE, FIELD

ALWAYS, SUGGESTIVE, SIGNIFICANT = 3, 10, 50
"""How many rows of a mask get a closer look: at any p-value, below 0.05, and exome-wide."""
ALWAYS_LISTED = 12
"""Further variants of a result enter its summary only if they have carriers or look wrong."""
POSSIBLE, LIKELY = 0.1, 0.5
NO_CARRIER, HARD_CALL, CARRIER = np.arange(3, dtype=np.int8)
"""The verdicts on a person's reads at a site."""
PERSON = ["sample", "status", "batch", "male"]
"""What a look needs to know of each person."""
CARRIER_COLUMNS = [
    *("gene", "mask", "variant", "minor_allele", "sample", "status", "batch"),
    *("minor_reads", "depth", "carrier_probability", "genotype"),
]


@dataclass(frozen=True)
class CloseLook:
    """The evidence for one gene and mask, or for one variant."""

    variants: Columns
    """Those with likely carriers first, then those that look wrong; each by their influence."""
    carriers: Columns
    """`place` is that of the variant in `variants`."""
    points: Columns
    """How many people of each arm have each pair of read counts."""
    driver: str
    flags: list[str]

    def describe(self) -> dict[str, Any]:
        """What may be shared: no person is named."""
        sample, status, likely = (self.carriers[name] for name in ("sample", "status", "likely"))
        variants = {n: values for n, values in self.variants.items() if n not in ("shard", "row")}
        interest = variants["interest"]
        listed = max(np.count_nonzero(interest), ALWAYS_LISTED)
        rows = zip(*(values[:listed].tolist() for values in variants.values()), strict=True)
        return {
            "n_sites": len(interest),
            "likely": Counter(dict(zip(sample[likely], status[likely], strict=True)).values()),
            "variants": [dict(zip(variants, row, strict=True)) for row in rows],
            "fields": [name for name in variants if name.startswith(FIELD)],
            "points": {name: values.tolist() for name, values in self.points.items()},
        }


def as_columns(table: pd.DataFrame) -> Columns:
    """On tables as small as these, pandas would cost ten times what numpy does."""
    return dict(zip(table.columns, table.to_numpy(object).T, strict=True))


def choose_top(genes: pd.DataFrame) -> pd.DataFrame:
    """The best rows of each mask, and those that hard calls would have put among them."""
    p = genes["combined_p"]
    rank = genes.groupby("mask").cumcount()
    limit = np.select([p < EXOME_WIDE_P, p < 0.05, p.notna()], [SIGNIFICANT, SUGGESTIVE, ALWAYS], 0)
    misled = genes[genes[flags.HARD_CALLS_ONLY]].sort_values(["hard_call_p", "gene"])
    return genes[(rank < limit) | genes.index.isin(misled.groupby("mask").head(SUGGESTIVE).index)]


def look_closely(
    row: Mapping[Hashable, Any], detail: GeneDetail, sites: Columns, people: Columns
) -> CloseLook:
    """Find the carriers behind a result, the variant that drives it, and its flags."""
    variants, without = dict(sites), detail.leave_one_out_p
    alleles = zip(*(variants[column] for column in ALLELE), strict=True)
    variants["variant"] = np.array([":".join(map(str, allele)) for allele in alleles], object)
    carriers = _find_carriers(detail, variants, people)
    site, likely = carriers["site"], carriers["likely"]

    def total(values: Ints | Bools) -> Ints:
        """Over each site's likely carriers."""
        return sum_by(site, values * likely * 1.0, len(without)).astype(int)

    heterozygous = np.char.endswith(carriers["genotype"], "heterozygous")
    minor, depth = (total(carriers[name] * heterozygous) for name in ("minor_reads", "depth"))
    errors = (variants[f"{arm}_error"].astype(float) for arm in ("case", "control"))
    variants |= _pool_marks(detail) | {
        "p_without": without,
        "likely": total(likely),
        "case_likely": total(carriers["status"] == "case"),
        "control_likely": total(carriers["status"] == "control"),
        "balance": minor / np.where(depth, depth, np.nan),
        "noisy": flags.noisy_in_one_arm(*errors),
    }
    variants["suspect"] = (variants["artefact"] != "") | variants["skewed"].any(axis=1)

    influence = np.nan_to_num(without, nan=-1)
    driver = (np.arange(len(without)) == influence.argmax()) & (influence >= 0)
    suspects = driver | row.get(flags.HARD_CALLS_ONLY, False) | (len(without) == 1)
    carrier = np.bincount(carriers["person"][likely], minlength=len(people["sample"])) > 0
    is_notable_gene = "mask" in row and row["ltt_p"] < flags.NOTABLE_P
    checks = {
        flags.ODD_BALANCE: flags.odd_balance(minor.sum(), depth.sum()),
        flags.ONE_BATCH: flags.from_one_batch(carrier, people["status"], people["batch"]),
        flags.NOISY_SITE: variants["noisy"][suspects].any(),
        flags.ONE_VARIANT: is_notable_gene and influence.max() > 0.05,
        flags.MARKED_READS: variants["suspect"][suspects].any(),
    }
    variants["interest"] = np.select(
        [variants[kind] > 0 for kind in ("likely", "suspect", "noisy")], [3, 2, 1]
    )
    order = np.lexsort([-variants["likely"], -influence, -variants["interest"]])
    result = {name: np.full(len(site), row.get(name, ""), object) for name in ("gene", "mask")}
    return CloseLook(
        variants={name: values[order] for name, values in variants.items()},
        carriers=carriers | result | {"place": np.argsort(order)[site]},
        points=_count_points(detail, people["status"]),
        driver="".join(variants["variant"][driver]),
        flags=[name for name, raised in checks.items() if raised],
    )


def _verdicts(reads: Reads, carrier: Floats) -> Ints:
    """Where a variant is common, even somebody with no read may be a likely carrier: not here."""
    return np.where((carrier > LIKELY) & (reads.alt > 0), CARRIER, called(reads))


def _find_carriers(detail: GeneDetail, variants: Columns, people: Columns) -> Columns:
    """In a recessive mask, only those who may have no spared copy."""
    counted = np.ones(len(people["sample"])) if detail.biallelic is None else detail.biallelic
    site, person = cells = np.nonzero((detail.carrier >= POSSIBLE) & (counted >= POSSIBLE))
    reads = Reads(*(part[cells].astype(int) for part in detail.reads))
    chance = detail.carrier[cells]
    copies, male = variants["copies"].astype(str)[site], people["male"][person].astype(bool)
    genotypes = {
        "hemizygous": (copies == "one") | (np.char.startswith(copies, "male") & male),
        "homozygous": detail.homozygous[cells] > chance / 2,
        "compound heterozygous": (detail.biallelic is not None) & (np.bincount(person)[person] > 1),
    }
    return {
        **{name: people[name][person] for name in ("sample", "status", "batch")},
        **{name: variants[name][site] for name in ("variant", "minor_allele")},
        "site": site,
        "person": person,
        "minor_reads": reads.alt,
        "depth": reads.depth,
        "carrier_probability": chance.astype(float).round(3),
        "likely": (_verdicts(reads, chance) == CARRIER) & (counted[person] > LIKELY),
        "genotype": np.select(list(genotypes.values()), list(genotypes), "heterozygous"),
    }


def _pool_marks(detail: GeneDetail) -> Columns:
    """For each site, the marks of alternate and other reads, in those who seem to carry it."""
    marked = np.zeros((2, len(detail.rows), len(MARKS)), dtype=int)
    reads = np.zeros((2, len(detail.rows), 1), dtype=int)
    cells = detail.marks.site, detail.marks.person
    counts = Reads(*(part[cells] for part in detail.reads))
    seeming = _verdicts(counts, detail.carrier[cells]) != NO_CARRIER
    marks, (alt, depth) = take(detail.marks, seeming), take(counts, seeming)
    for side, (some, total) in enumerate([(marks.alt, alt), (marks.rest, depth - alt)]):
        np.add.at(marked[side], marks.site, some)
        np.add.at(reads[side, :, 0], marks.site, total)
    shares = marked / np.where(reads > 0, reads, np.nan)
    return {
        "marked_reads": reads[0, :, 0],
        "alt_marks": shares[0],
        "rest_marks": shares[1],
        "skewed": flags.skewed_marks(marked, reads),
    }


def _count_points(detail: GeneDetail, status: NDArray[Any]) -> Columns:
    n_sites, n_people = detail.carrier.shape
    arm, arms = pd.factorize(status, sort=True)
    placed = np.hstack([_place(detail, people) for people in blocks(n_people, n_sites)])
    shape = *placed.max(axis=1) + 1, len(arms)
    points, n = np.unique(np.ravel_multi_index((*placed, arm), shape), return_counts=True)
    verdict, minor, depth, arm = np.unravel_index(points, shape)
    return {"verdict": verdict, "minor": minor, "depth": depth, "status": arms[arm], "people": n}


def _place(detail: GeneDetail, people: slice) -> Ints:
    """Show each person at a variant they carry, else one called for them, else their noisiest."""
    minor, depth = reads = Reads(detail.reads.alt[:, people], detail.reads.depth[:, people])
    verdict = _verdicts(reads, detail.carrier[:, people])
    strongest = verdict.max(axis=0)
    cell = (minor * (verdict == strongest)).argmax(axis=0), np.arange(len(strongest))
    usual = np.where(minor[cell] > 0, depth[cell], depth.mean(axis=0))
    return np.array([strongest, _two_digits(minor[cell]), _two_digits(usual)], int)


def _two_digits(counts: Ints | Floats) -> Floats:
    """Keep the number of distinct points small, however deep the reads."""
    step = 10 ** np.floor(np.log10(np.maximum(counts, 10.0)) - 1)
    return np.asarray(np.rint(counts / step) * step)
