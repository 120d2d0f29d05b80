"""A closer look at the reads behind the strongest results."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from readtrend.arrays import Floats, Ints, Reads, blocks
from readtrend.association.trend import EXOME_WIDE_P
from readtrend.genotypes.hard_calls import called
from readtrend.pipeline.inspect import GeneDetail
from readtrend.results import flags
from readtrend.results.quality import name_status
from readtrend.results.variants import name_variants

ALWAYS, SUGGESTIVE, SIGNIFICANT = 3, 10, 50
"""How many rows of a mask get a closer look: at any p-value, below 0.05, and exome-wide."""
POSSIBLE_CARRIER, LIKELY_CARRIER = 0.1, 0.5
HOMOZYGOUS_SHARE = 0.9
CARRIER = np.int8(2)
"""A point's verdict; 1 is a carrier by hard calls alone, and 0 by neither."""
CARRIER_COLUMNS = [
    *("gene", "mask", "variant", "minor_allele", "sample", "status", "batch"),
    *("minor_reads", "depth", "carrier_probability"),
]


@dataclass(frozen=True)
class CloseLook:
    """The evidence for one gene and mask."""

    variants: pd.DataFrame
    """The mask's sites: the most influential first, or the noisy ones if hard calls were misled."""
    carriers: pd.DataFrame
    points: pd.DataFrame
    """How many people of each arm have each pair of read counts."""
    driver: str
    flags: list[str]


def choose_top(genes: pd.DataFrame) -> pd.DataFrame:
    """The best rows of each mask, and those that hard calls would have put among them."""
    p = genes["combined_p"]
    rank = genes.groupby("mask").cumcount()
    limit = np.select([p < EXOME_WIDE_P, p < 0.05, p.notna()], [SIGNIFICANT, SUGGESTIVE, ALWAYS], 0)
    misled = (
        genes[genes[flags.HARD_CALLS_ONLY]].sort_values(["hard_call_p", "gene"]).groupby("mask")
    )
    return genes[(rank < limit) | genes.index.isin(misled.head(SUGGESTIVE).index)]


def look_closely(
    row: pd.Series, detail: GeneDetail, shard_variants: pd.DataFrame, cohort: pd.DataFrame
) -> CloseLook:
    """Find the carriers of a row of the gene table, the variant that drives it, and its flags."""
    variants = shard_variants.iloc[detail.rows].reset_index(drop=True)
    variants = variants.assign(variant=name_variants(variants), p_without=detail.leave_one_out_p)
    carriers = _find_carriers(detail, variants, cohort).assign(gene=row["gene"], mask=row["mask"])
    likely = carriers[carriers["carrier_probability"] > LIKELY_CARRIER]
    heterozygous = likely[likely["minor_reads"] < HOMOZYGOUS_SHARE * likely["depth"]]
    pooled = heterozygous.groupby("site")[["minor_reads", "depth"]].sum()
    variants["balance"] = pooled["minor_reads"] / pooled["depth"]
    variants["noisy"] = flags.noisy_in_one_arm(variants)
    variants = variants.sort_values("p_without", ascending=False, kind="stable")

    driver = variants.dropna(subset="p_without")[:1]
    suspects = driver
    if row[flags.HARD_CALLS_ONLY]:
        variants = suspects = variants.sort_values("noisy", ascending=False, kind="stable")
    checks = {
        flags.ODD_BALANCE: flags.odd_balance(*pooled.sum()),
        flags.ONE_BATCH: flags.from_one_batch(likely, cohort),
        flags.NOISY_SITE: suspects["noisy"].any(),
        flags.ONE_VARIANT: row["ltt_p"] < flags.NOTABLE_P and (driver["p_without"] > 0.05).any(),
    }
    return CloseLook(
        variants=variants,
        carriers=carriers[CARRIER_COLUMNS],
        points=_count_points(detail, cohort),
        driver="".join(driver["variant"]),
        flags=[name for name, raised in checks.items() if raised],
    )


def _find_carriers(
    detail: GeneDetail, variants: pd.DataFrame, cohort: pd.DataFrame
) -> pd.DataFrame:
    site, person = cells = np.nonzero(detail.carrier >= POSSIBLE_CARRIER)
    people = cohort[["sample", "case", "batch"]].iloc[person]
    return people.reset_index(drop=True).assign(
        status=lambda carriers: name_status(carriers["case"]),
        site=site,
        variant=variants["variant"].to_numpy()[site],
        minor_allele=variants["minor_allele"].to_numpy()[site],
        minor_reads=detail.reads.alt[cells].astype(int),
        depth=detail.reads.depth[cells].astype(int),
        carrier_probability=detail.carrier[cells].astype(float).round(3),
    )


def _count_points(detail: GeneDetail, cohort: pd.DataFrame) -> pd.DataFrame:
    n_sites, n_people = detail.carrier.shape
    people = pd.concat(_place(detail, columns) for columns in blocks(n_people, n_sites))
    points = people.assign(case=cohort["case"].to_numpy()).astype(int)
    return points.groupby(list(points.columns)).size().reset_index(name="people")


def _place(detail: GeneDetail, people: slice) -> pd.DataFrame:
    """Show each person at a variant they carry, else one called for them, else their noisiest."""
    minor, depth = reads = Reads(detail.reads.alt[:, people], detail.reads.depth[:, people])
    verdict = np.where(detail.carrier[:, people] > LIKELY_CARRIER, CARRIER, called(reads))
    strongest = verdict.max(axis=0)
    cell = np.where(verdict == strongest, minor, 0).argmax(axis=0), np.arange(len(strongest))
    return pd.DataFrame(
        {
            "verdict": strongest,
            "minor": _two_digits(minor[cell]),
            "depth": _two_digits(np.where(minor[cell] > 0, depth[cell], depth.mean(axis=0))),
        }
    )


def _two_digits(counts: Ints | Floats) -> Floats:
    """Keep the number of distinct points small, however deep the reads."""
    step = 10 ** np.floor(np.log10(np.maximum(counts, 10.0)) - 1)
    return np.asarray(np.rint(counts / step) * step)
