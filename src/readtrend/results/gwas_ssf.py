"""Single variants as GWAS-SSF, the GWAS Catalog's format of summary statistics."""

import hashlib
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import yaml
from xopen import xopen

from readtrend.association.conditioning import REACH
from readtrend.association.tails import SMALLEST_P
from readtrend.files import atomic, write_text
from readtrend.formats.contigs import plain_name
from readtrend.formats.frames import convert_each
from readtrend.formats.tsv import write_tsv
from readtrend.results.variants import ALLELE, name_variants

FIGURES = ["beta", "standard_error", "frequency", "ltt_p", "n"]
SITE_COLUMNS, TEST_COLUMNS = [*ALLELE, "id"], ["minor_allele", *FIGURES]

_CHROMOSOMES = {str(name): code for code, name in enumerate([*range(1, 23), "X", "Y", "MT"], 1)}


class Description(NamedTuple):
    """What the metadata says of the analysis."""

    trait: str
    people: int
    cases: int | None
    """None for a quantitative trait."""
    covariates: list[str]
    build: str
    conditions: list[str]
    """The variants of `condition_on`."""


def write_gwas_ssf(variants: pd.DataFrame, about: Description, data: Path, metadata: Path) -> None:
    """Write each tested allele once. `frequency` is that of alt."""
    tested = variants.dropna(subset="ltt_p").drop_duplicates(ALLELE)
    codes = convert_each(tested["chrom"], lambda name: _CHROMOSOMES.get(plain_name(name), np.nan))
    tested = tested.assign(chrom=codes)
    usable = tested[np.isfinite(tested[["chrom", *FIGURES]].to_numpy(float)).all(axis=1)]
    with atomic(data) as partial, xopen(partial, "wb", threads=0, format="gz") as stream:
        write_tsv(_table(usable.astype({"chrom": int}).sort_values(ALLELE)), stream)
    fields = _metadata(about, data, len(tested) - len(usable))
    write_text(yaml.safe_dump(fields, sort_keys=False), metadata)


def _table(sites: pd.DataFrame) -> pd.DataFrame:
    ref, alt, of_alt = sites["ref"], sites["alt"], sites["minor_allele"] == "alt"
    rsid = pc.extract_regex(pa.array(sites["id"], pa.string()), r"(?:^|;)(?P<id>rs\d+)(?:;|$)")
    columns = {
        "chromosome": sites["chrom"],
        "base_pair_location": sites["pos"],
        "effect_allele": alt.where(of_alt, ref),
        "other_allele": ref.where(of_alt, alt),
        "beta": sites["beta"],
        "standard_error": sites["standard_error"],
        "effect_allele_frequency": sites["frequency"].where(of_alt, 1 - sites["frequency"]),
        "p_value": sites["ltt_p"].clip(lower=SMALLEST_P),  # The Catalog takes no 0.
        "variant_id": name_variants(sites, "_"),
        "rsid": pd.array(pc.struct_field(rsid, "id").fill_null("#NA"), "str"),
        "ref_allele": pd.Categorical.from_codes(of_alt.astype(int), pd.Index(["EA", "OA"])),
        "n": sites["n"].round().astype(int),
    }
    return pd.DataFrame(columns)


def _metadata(about: Description, data: Path, n_left_out: int) -> dict[str, object]:
    sample = {"sample_ancestry_category": ["NR"], "sample_size": about.people}
    sample["case_control_study"] = about.cases is not None
    if about.cases is not None:
        sample |= {"case_count": about.cases, "control_count": about.people - about.cases}
    scale = "in the trait's units" if about.cases is None else "a log odds ratio"
    notes = f"beta is {scale}, of carrying the minor allele (dominant), estimated from reads."
    if about.conditions:
        notes += (
            f" Conditional analysis: variants of genes within {REACH:,} bases of any of these are "
            f"adjusted for it: {', '.join(about.conditions)}."
        )
    if n_left_out:
        notes += (
            f" Tested variants left out: {n_left_out}, with no finite effect or on a contig "
            "other than 1 to 22, X, Y and MT."
        )
    with data.open("rb") as file:
        checksum = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False))
    return {
        "author_notes": notes,
        "date_metadata_last_modified": datetime.now(UTC).date(),
        "trait_description": [about.trait],
        "genome_assembly": about.build or "NR",
        "coordinate_system": "1-based",
        "genotyping_technology": ["Sequencing"],
        "samples": [sample],
        "data_file_name": data.name,
        "file_type": "GWAS-SSF v1.0",
        "data_file_md5sum": checksum.hexdigest(),
        "analysis_software": f"readtrend {version('readtrend')}",
        "adjusted_covariates": about.covariates,
        "is_harmonised": False,
        "is_sorted": True,
    }
