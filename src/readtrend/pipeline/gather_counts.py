"""List the stores for the shards, and account for the reads that the filters dropped."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd

from readtrend.counts.container import read_header
from readtrend.counts.gather import write_manifest
from readtrend.errors import InputError
from readtrend.files import write_table
from readtrend.pipeline.study.cohort import analysed

FEW_KEPT, SHALLOW = 0.1, 5
"""An arm has next to nothing if its middle person is left with less of both: share and depth."""

_REMEDIES = {
    "duplicate": "marked as duplicates. For amplicons, set `reads: {keep_duplicates: true}`",
    "improper_pair": "improper pairs. To count those, set `reads: {keep_improper_pairs: true}`",
    "mapping_quality": "of low mapping quality. Check them, or lower `reads.min_mapping_quality`",
    "failed": "marked as having failed quality control. Check them",
    "base_quality": "of low base quality. Check them, or lower `reads.min_base_quality`",
}


def gather_counts(stores: Mapping[str, Path], cohort: Path, manifest: Path, dropped: Path) -> None:
    """Write the manifest, and the share of each person's reads that each filter dropped."""
    headers = {sample: read_header(path) for sample, path in stores.items()}
    fates = pd.DataFrame([header.fates for header in headers.values()], index=list(headers))
    reads = fates.reindex(columns=["kept", *_REMEDIES]).drop(columns="base_quality")
    bases = fates.reindex(columns=["kept_bases", "base_quality"])
    shares = pd.concat([t.div(t.sum(axis=1), axis=0) for t in (reads, bases)], axis="columns")
    shares["depth"] = [header.mean_depth for header in headers.values()]
    if problems := [*_empty_arms(shares, analysed(cohort).set_index("sample")["status"])]:
        raise InputError(*problems)
    table = shares[list(_REMEDIES)].add_prefix("dropped_").rename_axis("sample").reset_index()
    write_table(table, dropped)
    write_manifest(stores, headers, manifest)


def _empty_arms(shares: pd.DataFrame, status: "pd.Series[str]") -> Iterator[str]:
    for name, people in shares.groupby(status[status != ""] if status.any() else status):
        who, depth = f"The {name}s" if name else "The people", people["depth"].median()
        kept = (people["kept"] * people["kept_bases"].fillna(0)).median()
        if kept < FEW_KEPT and depth < SHALLOW:
            worst = people[list(_REMEDIES)].mean().idxmax()
            yield (
                f"{who} are left with next to no reads ({depth:.1f}x): {people[worst].mean():.0%} "
                f"of theirs are {_REMEDIES[str(worst)]}."
            )
        elif not people["depth"].any():
            yield f"{who} have no reads in any gene. Check that their files cover these genes."
