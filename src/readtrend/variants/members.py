"""Find where the variants that group files name are."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from readtrend.errors import InputError
from readtrend.formats.frames import typed_table
from readtrend.formats.reference import open_genome
from readtrend.formats.text import some
from readtrend.formats.vcf import read_records
from readtrend.variants.alleles import (
    ALLELE,
    Allele,
    base_change,
    is_sequence,
    normalise,
    parse_allele,
)


def locate_members(
    members: pd.DataFrame, vcfs: Sequence[Path], reference: Path | None
) -> pd.DataFrame:
    """The members of every set with their normalised alleles. `pos` is 0 for those not found."""
    ids = members["id"].unique().tolist()
    in_vcf = _look_up(vcfs, set(ids)) if vcfs and ids else {}
    with open_genome(reference) as genome:
        rows = [
            (name, chrom, *normalise(pos, ref, alt, genome.fetcher(chrom)))
            for name in ids
            for chrom, pos, ref, alt in _meant(parse_allele(name), in_vcf.get(name, []))
        ]
    if ids and not rows:
        raise InputError(
            f"The group file's variants ({some(ids, 3)}) are neither written as chrom:pos:ref:alt "
            f"nor in the ID column of {some(vcfs, 1) or 'a `sites` file'}. Use one or the other."
        )
    places = typed_table(rows, {"id": "str"} | ALLELE)
    members = members.merge(places.drop_duplicates(), how="left")
    return members.fillna({"chrom": "", "pos": 0, "ref": "", "alt": ""}).astype(ALLELE)


def match_members(sites: pd.DataFrame, members: pd.DataFrame) -> pd.DataFrame:
    """For each `row` of the sites that is a `member` (its place among them): label and weight."""
    members = members.assign(member=range(len(members)))
    if members.empty:  # as in most studies, which are spared the merges
        return members.assign(row=members["member"])
    alleles = sites[["gene", *ALLELE]].reset_index(names="row")
    exact = members.merge(alleles)
    # PLINK's ids may give the two bases in either order.
    single = (members["ref"].str.len() == 1) & (members["alt"].str.len() == 1)
    swapped = members[single].rename(columns={"ref": "alt", "alt": "ref"}).merge(alleles)
    return pd.concat([exact, swapped])[["row", "member", "label", "weight"]]


def refuse_split_groups(members: pd.DataFrame) -> None:
    contigs = members.loc[members["pos"] > 0, ["name", "chrom"]].drop_duplicates()
    if names := contigs["name"][contigs["name"].duplicated()].unique().tolist():
        raise InputError(
            f"The group file's {some(names)} would be cut in two: {names[0]} has variants on "
            f"{some(contigs['chrom'][contigs['name'] == names[0]])}. Give each chromosome's "
            "part a name of its own, and test them together with `gene_sets`."
        )


def _look_up(vcfs: Sequence[Path], ids: set[str]) -> dict[str, list[Allele]]:
    found: dict[str, list[Allele]] = defaultdict(list)
    for record in read_records(*vcfs, samples=False):
        for name in ids.intersection([record.id, *record.id.split(";")]):
            alts = filter(is_sequence, record.alts)
            found[name] += [(record.chrom, record.pos, record.ref, alt) for alt in alts]
    return found


def _meant(spelled: Allele | None, with_id: list[Allele]) -> list[Allele]:
    """The ID column comes first: after a lift-over, an id spells the old position.

    Of several alleles with one id, those are meant that make the change that it spells.
    """
    if not spelled:
        return with_id
    change = base_change(*spelled[2:])
    alike = [allele for allele in with_id if base_change(*allele[2:]) == change]
    return alike or with_id or [spelled]
