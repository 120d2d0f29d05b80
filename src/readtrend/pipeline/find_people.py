"""The stage that learns, once for the study, who the people are and whom to leave out."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from readtrend.arrays import Ints, Reads, stack, take
from readtrend.files import atomic, load_table, write_table
from readtrend.matrices.file import MatrixFile
from readtrend.people.markers import Sites, minor_share
from readtrend.people.sex import RAREST, sex_from_reads
from readtrend.people.survey import Policy, Survey, survey
from readtrend.pipeline.config.schema import Config
from readtrend.pipeline.study.cohort import analysed

AS_GIVEN = Policy(components=0, drop_relatives=False, max_contamination=1)


def find_people(
    config: Config,
    cohort: Path,
    sites: list[Path],
    matrices: list[Path],
    people_out: Path,
    relatives_out: Path,
    checks_out: Path,
) -> None:
    """Write a row for each column of the matrices, the related pairs, and what fell short."""
    people = analysed(cohort)
    batch, sample = pd.factorize(people["batch"], sort=True)[0], people["sample"].to_numpy(str)
    case, control = (people["status"].to_numpy(str) == arm for arm in ("case", "control"))
    common = _common_sites(sites, matrices)
    found = survey(common, batch, case, control, _policy(config))
    from_reads = sex_from_reads(common, batch)

    table = people[["sample"]].assign(
        excluded=found.excluded.astype(str),
        sex=np.where(people["sex"] == "", from_reads, people["sex"]),
        sex_from_reads=from_reads,
        duplicate_of=_duplicate_of(found, sample),
        contamination=found.contamination,
        inbreeding=found.inbreeding,
        **{f"pc{number}": score for number, score in enumerate(found.components.T, 1)},
    )
    write_table(table, people_out)

    person, other, kinship = found.pairs
    relatives = pd.DataFrame({"sample": sample[person], "other": sample[other], "kinship": kinship})
    write_table(
        relatives.assign(relationship=np.array(found.pairs.relationship(), str)), relatives_out
    )

    no_sex = {} if any(from_reads) else {"sex": "chromosome X has too few common sites"}
    checks = {
        "sites": found.n_markers,
        "components": found.components.shape[1],
        "unchecked": found.unchecked | no_sex,
    }
    with atomic(checks_out) as partial:
        partial.write_text(json.dumps(checks))


def _policy(config: Config) -> Policy:
    if config.model == "published":
        return AS_GIVEN
    return Policy(
        components=None if config.people.ancestry == "auto" else config.people.ancestry,
        drop_relatives=config.people.relatives == "drop",
        max_contamination=config.people.max_contamination,
    )


def _duplicate_of(found: Survey, sample: NDArray[np.str_]) -> "pd.Series[str]":
    """Of several copies, one that is kept is named."""
    person, other, _ = found.pairs.duplicates()
    both = pd.DataFrame({"copy": [*person, *other], "of": [*other, *person]}, dtype=int)
    of = both.iloc[np.argsort(~found.kept[both["of"]], kind="stable")].drop_duplicates("copy")
    names = pd.Series("" if found.finds_duplicates else None, range(len(sample)), dtype="str")
    names[of["copy"].to_numpy()] = sample[of["of"]]
    return names


def _common_sites(sites: list[Path], matrices: list[Path]) -> Sites:
    """Each common substitution once, in an order that does not depend on the shards."""
    shards = {
        shard: _common_in_shard(*files)
        for shard, files in enumerate(zip(sites, matrices, strict=True))
    }
    allele = ["chrom", "pos", "alt"]
    table = pd.concat(shards, names=["shard", "row"]).reset_index().drop_duplicates(allele)
    table = table.sort_values(allele)
    shard_of, row_of = table["shard"].to_numpy(), table["row"].to_numpy()
    files: dict[int, MatrixFile] = {}

    def opened(shard: int) -> MatrixFile:
        if shard not in files:
            if len(files) == 2:  # The bands of a file that is only dropped stay in memory.
                files.pop(next(iter(files))).close()
            files[shard] = MatrixFile(matrices[shard])
        return files[shard]

    def read(wanted: Ints) -> Reads:
        order = np.lexsort([row_of[wanted], shard_of[wanted]])
        shard, row = shard_of[wanted][order], row_of[wanted][order]
        cuts = [*np.flatnonzero(np.diff(shard, prepend=-1)), len(shard)]
        parts = [opened(shard[first]).reads(row[first:last]) for first, last in pairwise(cuts)]
        return take(stack(parts), np.argsort(order))

    totals = Reads(table["alt_reads"].to_numpy(), table["reads"].to_numpy())
    return Sites(totals, (table["copies"] == "male one").to_numpy(), read)


def _common_in_shard(sites: Path, matrices: Path) -> pd.DataFrame:
    table = load_table(sites, columns=["chrom", "pos", "ref", "alt", "copies"])
    with MatrixFile(matrices) as file:
        totals = file.totals()
    substitution = (table["ref"].str.len() == 1) & (table["alt"].str.len() == 1)
    usable = substitution & table["copies"].isin(["two", "male one"])
    return table.assign(alt_reads=totals.alt, reads=totals.depth)[
        usable & (minor_share(totals) >= RAREST)
    ]
