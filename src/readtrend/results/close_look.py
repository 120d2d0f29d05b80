"""A closer look at the reads behind one of the strongest results."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from readtrend.arrays import MARKS, Bools, Floats, Ints, Reads, blocks, take
from readtrend.association.trend import EXOME_WIDE_P
from readtrend.genotypes.hard_calls import called
from readtrend.results import flags
from readtrend.results.detail import GeneDetail
from readtrend.results.variants import FIELD, complete, name_variants

ALWAYS, SUGGESTIVE, SIGNIFICANT = 3, 10, 50
"""How many rows of a mask get a closer look: at any p-value, below 0.05, and exome-wide."""
ALWAYS_LISTED = 12
"""Further variants of a result enter its summary only if they have carriers or look wrong."""
POSSIBLE, LIKELY = 0.1, 0.5
NO_CARRIER, HARD_CALL, CARRIER = np.arange(3, dtype=np.int8)
"""The verdicts on a person's reads at a site."""
CARRIER_COLUMNS = [
    *("gene", "mask", "variant", "minor_allele", "sample", "status", "batch"),
    *("minor_reads", "depth", "carrier_probability", "genotype"),
]


@dataclass(frozen=True)
class CloseLook:
    """The evidence for one gene and mask, or for one variant."""

    variants: pd.DataFrame
    """Those with likely carriers first, then those that look wrong; each by their influence."""
    carriers: pd.DataFrame
    points: pd.DataFrame
    """How many people of each arm have each pair of read counts."""
    driver: str
    flags: list[str]

    def describe(self) -> dict[str, Any]:
        """What may be shared: no person is named."""
        likely = self.carriers.loc[self.carriers["likely"], ["sample", "status"]].drop_duplicates()
        variants = self.variants.drop(columns=["shard", "row"])
        telling = variants["interest"] > 0
        rows = variants.to_numpy(object)[telling | (np.arange(len(variants)) < ALWAYS_LISTED)]
        return {
            "n_sites": len(variants),
            "likely": likely["status"].value_counts().to_dict(),
            "variants": [dict(zip(variants.columns, row, strict=True)) for row in rows.tolist()],
            "fields": [name for name in variants.columns if name.startswith(FIELD)],
            "points": self.points.to_dict("list"),
        }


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
    row: pd.Series, detail: GeneDetail, shard_variants: pd.DataFrame, people: pd.DataFrame
) -> CloseLook:
    """Find the carriers behind a result, the variant that drives it, and its flags."""
    variants = complete(shard_variants.iloc[detail.rows]).reset_index(drop=True)
    variants = variants.assign(variant=name_variants(variants), p_without=detail.leave_one_out_p)
    carriers = _find_carriers(detail, variants, people)
    likely = carriers[carriers["likely"]]
    heterozygous = likely[likely["genotype"].str.endswith("heterozygous")]
    pooled = heterozygous.groupby("site")[["minor_reads", "depth"]].sum()
    by_arm = likely.value_counts(["site", "status"]).unstack(fill_value=0)
    by_arm = by_arm.reindex(variants.index, columns=["case", "control", ""], fill_value=0)
    variants = variants.join(_pool_marks(detail)).assign(
        likely=by_arm.sum(axis="columns"),
        case_likely=by_arm["case"],
        control_likely=by_arm["control"],
        balance=pooled["minor_reads"] / pooled["depth"],
        noisy=flags.noisy_in_one_arm(variants),
    )
    variants["suspect"] = (variants["artefact"] != "") | variants["skewed"].map(any)

    driver = variants.dropna(subset="p_without").nlargest(1, "p_without")
    misled = row.get(flags.HARD_CALLS_ONLY, False)
    suspects = variants if misled or len(variants) == 1 else driver
    checks = {
        flags.ODD_BALANCE: flags.odd_balance(*pooled.sum()),
        flags.ONE_BATCH: flags.from_one_batch(likely, people),
        flags.NOISY_SITE: suspects["noisy"].any(),
        flags.ONE_VARIANT: row["ltt_p"] < flags.NOTABLE_P and (driver["p_without"] > 0.05).any(),
        flags.MARKED_READS: suspects["suspect"].any(),
    }
    variants["interest"] = np.select(
        [variants[kind] > 0 for kind in ("likely", "suspect", "noisy")], [3, 2, 1]
    )
    order = ["interest", "p_without", "likely"]
    return CloseLook(
        variants=variants.sort_values(order, ascending=False, kind="stable"),
        carriers=carriers.assign(gene=row["gene"], mask=row.get("mask", "")),
        points=_count_points(detail, people),
        driver="".join(driver["variant"]),
        flags=[name for name, raised in checks.items() if raised],
    )


def _verdicts(reads: Reads, carrier: Floats) -> Ints:
    """Where a variant is common, even somebody with no read may be a likely carrier: not here."""
    return np.where((carrier > LIKELY) & (reads.alt > 0), CARRIER, called(reads))


def _find_carriers(
    detail: GeneDetail, variants: pd.DataFrame, people: pd.DataFrame
) -> pd.DataFrame:
    """In a recessive mask, only those who may have no spared copy."""
    counted = np.ones(len(people)) if detail.biallelic is None else detail.biallelic
    site, person = cells = np.nonzero((detail.carrier >= POSSIBLE) & (counted >= POSSIBLE))
    reads, chance = (
        Reads(*(part[cells].astype(int) for part in detail.reads)),
        detail.carrier[cells],
    )
    carriers = people[["sample", "status", "batch", "male"]].iloc[person].reset_index(drop=True)
    copies = variants["copies"].to_numpy(str)[site]
    single: Bools = (copies == "one") | (np.char.startswith(copies, "male") & carriers["male"])
    homozygous = detail.homozygous is not None and detail.homozygous[cells] > chance / 2
    return carriers.assign(
        site=site,
        variant=variants["variant"].to_numpy()[site],
        minor_allele=variants["minor_allele"].to_numpy()[site],
        minor_reads=reads.alt,
        depth=reads.depth,
        carrier_probability=chance.astype(float).round(3),
        likely=(_verdicts(reads, chance) == CARRIER) & (counted[person] > LIKELY),
        genotype=np.select(
            [
                single,
                homozygous,
                (detail.biallelic is not None) & (np.bincount(person)[person] > 1),
            ],
            ["hemizygous", "homozygous", "compound heterozygous"],
            "heterozygous",
        ),
    )


def _pool_marks(detail: GeneDetail) -> pd.DataFrame:
    """For each site, the marks of alternate and other reads, in those who seem to carry it."""
    marked = np.zeros((2, len(detail.rows), len(MARKS)), dtype=int)
    reads = np.zeros((2, len(detail.rows), 1), dtype=int)
    if detail.marks is not None:
        cells = detail.marks.site, detail.marks.person
        counts = Reads(detail.reads.alt[cells], detail.reads.depth[cells])
        seeming = _verdicts(counts, detail.carrier[cells]) != NO_CARRIER
        marks, (alt, depth) = take(detail.marks, seeming), take(counts, seeming)
        for side, (some, total) in enumerate([(marks.alt, alt), (marks.rest, depth - alt)]):
            np.add.at(marked[side], marks.site, some)
            np.add.at(reads[side, :, 0], marks.site, total)
    shares = marked / np.where(reads > 0, reads, np.nan)
    return pd.DataFrame(
        {
            "marked_reads": reads[0, :, 0],
            "alt_marks": shares[0].tolist(),
            "rest_marks": shares[1].tolist(),
            "skewed": flags.skewed_marks(marked, reads).tolist(),
        }
    )


def _count_points(detail: GeneDetail, people: pd.DataFrame) -> pd.DataFrame:
    n_sites, n_people = detail.carrier.shape
    placed = pd.concat(_place(detail, columns) for columns in blocks(n_people, n_sites))
    points = placed.astype(int).assign(status=people["status"].to_numpy())
    return points.groupby(list(points.columns)).size().reset_index(name="people")


def _place(detail: GeneDetail, people: slice) -> pd.DataFrame:
    """Show each person at a variant they carry, else one called for them, else their noisiest."""
    minor, depth = reads = Reads(detail.reads.alt[:, people], detail.reads.depth[:, people])
    verdict = _verdicts(reads, detail.carrier[:, people])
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
