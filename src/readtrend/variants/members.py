"""Find where the variants that group files name are."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from readtrend.errors import InputError
from readtrend.formats.groups import read_members
from readtrend.formats.reference import open_genome
from readtrend.formats.text import some
from readtrend.formats.vcf import read_records
from readtrend.pipeline.config.schema import Config
from readtrend.variants.alleles import is_sequence, normalise

_PLACE = {"chrom": "str", "pos": "int64", "ref": "str", "alt": "str"}
_POSITIONAL_ID = (
    r"^(?P<chrom>[^:]+?)[:_-](?P<pos>[1-9]\d{0,8})[:_-](?P<ref>[ACGT]+)[:_/-](?P<alt>[ACGT]+)$"
)


def locate_members(config: Config) -> pd.DataFrame:
    """The members of every set with their normalised alleles. `pos` is 0 for those not found."""
    members = read_members(config.groups)
    ids = members["id"].drop_duplicates()
    places = ids.str.extract(f"(?i){_POSITIONAL_ID}").assign(id=ids).dropna()
    places = places.assign(ref=places["ref"].str.upper(), alt=places["alt"].str.upper())
    found = list(places[["id", *_PLACE]].astype(_PLACE).itertuples(index=False, name=None))
    if config.vcf and (named := set(ids) - set(places["id"])):
        found += _look_up(config.vcf, named)
    if len(ids) and not found:
        raise InputError(
            f"The group file's variants ({some(ids, 3)}) are neither written as chrom:pos:ref:alt "
            f"nor in the ID column of {config.vcf or 'a `sites` file'}. Use one or the other."
        )
    with open_genome(config.reference) as genome:
        rows = [
            (name, chrom, *normalise(pos, ref, alt, genome.fetcher(chrom)))
            for name, chrom, pos, ref, alt in found
        ]
    places = pd.DataFrame(rows, columns=["id", *_PLACE]).astype({"id": "str"} | _PLACE)
    members = members.merge(places.drop_duplicates(), how="left")
    return members.fillna({"chrom": "", "pos": 0, "ref": "", "alt": ""}).astype(_PLACE)


def _look_up(vcf: Path, ids: set[str]) -> Iterator[tuple[str, str, int, str, str]]:
    for record in read_records(vcf):
        for name in ids.intersection([record.id, *record.id.split(";")]):
            for alt in filter(is_sequence, record.alts):
                yield name, record.chrom, record.pos, record.ref, alt
