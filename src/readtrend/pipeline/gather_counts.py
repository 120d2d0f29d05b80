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
"""A group has next to nothing if its middle person is left with less of both: share and depth."""
SMALLEST_BATCH = 3
"""Fewer people may just be failed samples, which the results flag."""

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
    people = analysed(cohort).join(shares, on="sample")
    if problems := [*_empty_arms(people)] or [*_empty_batches(people)]:
        raise InputError(*problems)
    table = shares[list(_REMEDIES)].add_prefix("dropped_").rename_axis("sample").reset_index()
    write_table(table, dropped)
    write_manifest(stores, headers, manifest)


def _empty_arms(people: pd.DataFrame) -> Iterator[str]:
    status = people["status"]
    for name, arm in people.groupby(status[status != ""] if status.any() else status):
        who = f"The {name}s" if name else "The people"
        if loss := _loss(arm):
            yield f"{who} {loss}"
        elif not arm["depth"].any():
            yield f"{who} have no reads in any gene. Check that their files cover these genes."


def _empty_batches(people: pd.DataFrame) -> Iterator[str]:
    for name, batch in people.groupby("batch"):
        if len(batch) >= SMALLEST_BATCH and (loss := _loss(batch)):
            yield f"The {len(batch)} people of batch '{name}' {loss}"


def _loss(people: pd.DataFrame) -> str:
    """How the filters left these people with next to nothing, or ""."""
    kept = (people["kept"] * people["kept_bases"].fillna(0)).median()
    depth = people["depth"].median()
    if not (kept < FEW_KEPT and depth < SHALLOW):
        return ""
    worst = str(people[list(_REMEDIES)].mean().idxmax())
    example = people["sample"].iloc[int(people[worst].argmax())]
    return (
        f"are left with next to no reads ({depth:.1f}x): {people[worst].mean():.0%} of theirs are "
        f"{_REMEDIES[worst]}. For an example, see the files of {example}."
    )
