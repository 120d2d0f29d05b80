"""The stage that writes a trait's single variants for the GWAS Catalog."""

from pathlib import Path

import pandas as pd

from readtrend.files import load_table
from readtrend.pipeline.study.traits import Trait
from readtrend.results.gwas_ssf import SITE_COLUMNS, TEST_COLUMNS, Description, write_gwas_ssf
from readtrend.variants.annotated import read_annotated
from readtrend.variants.gene_model import GeneModel


def export_statistics(
    genes_dir: Path,
    trait_file: Path,
    people: Path,
    sites: list[Path],
    variants: list[Path],
    data_out: Path,
    metadata_out: Path,
) -> None:
    trait, found = Trait.read(trait_file), load_table(people)
    values = trait.people["value"][found["excluded"] == ""].dropna()
    own = [name.partition(":")[2] for name in trait.people.filter(regex="^covariate:").columns]
    ancestry = [f"ancestry {name}" for name in found.filter(regex=r"^pc\d+$").columns]
    cases = int(values.sum()) if trait.binary else None
    genes = GeneModel.read(genes_dir)
    conditions = genes.conditions["name"].tolist()
    about = Description(trait.label, len(values), cases, own + ancestry, genes.build, conditions)
    tested = (
        read_annotated(of_sites, SITE_COLUMNS)[0].join(load_table(of_tests, TEST_COLUMNS))
        for of_sites, of_tests in zip(sites, variants, strict=True)
    )
    write_gwas_ssf(pd.concat(tested, ignore_index=True), about, data_out, metadata_out)
