"""The rules are those of Tables 1 and 2 in the GWAS-SSF specification."""

import gzip
import hashlib

import numpy as np
import pandas as pd
import yaml

from readtrend.results.gwas_ssf import SITE_COLUMNS, TEST_COLUMNS, Description, write_gwas_ssf

ROWS = [
    ("chrX", 7, "A", "AT", "x;rs12", "alt", -0.5, 0.25, 0.01, 0.04, 90),
    ("chr10", 5, "C", "G", "", "ref", 2.0, 0.01, 0.8, 0.0, 100),
    ("chr10", 5, "C", "G", "", "ref", 2.0, 0.01, 0.8, 0.0, 100),  # in a second gene
    ("chr2", 9, "G", "T", "rs1x", "alt", 0.1, 1.0, 0.5, 0.9, 100),
    ("chr2", 10, "G", "<DEL>", "", "", *[np.nan] * 5),
    ("chr2", 11, "G", "A", "", "alt", 0.0, np.inf, 0.0, 1.0, 100),
    ("chrUn_1", 3, "G", "A", "", "alt", 0.1, 1.0, 0.1, 0.9, 100),
]
VARIANTS = pd.DataFrame(ROWS, columns=SITE_COLUMNS + TEST_COLUMNS)


def written(folder, variants, cases, conditions=()):
    data, metadata = folder / "x.tsv.gz", folder / "x.tsv.gz-meta.yaml"
    about = Description("LDL: high", 100, cases, ["age"], "GRCh38", list(conditions))
    write_gwas_ssf(variants, about, data, metadata)
    fields = yaml.safe_load(metadata.read_text())
    assert fields["data_file_md5sum"] == hashlib.md5(data.read_bytes()).hexdigest()
    return gzip.decompress(data.read_bytes()).decode().replace("\t", " ").splitlines(), fields


def test_alleles_are_oriented_numbered_sorted_and_written_once(tmp_path):
    lines, fields = written(tmp_path, VARIANTS, 40)
    assert lines == [
        "chromosome base_pair_location effect_allele other_allele beta standard_error "
        "effect_allele_frequency p_value variant_id rsid ref_allele n",
        "2 9 T G 0.1 1 0.5 0.9 2_9_G_T #NA OA 100",
        "10 5 C G 2 0.01 0.2 1e-300 10_5_C_G #NA EA 100",
        "23 7 AT A -0.5 0.25 0.01 0.04 23_7_A_AT rs12 OA 90",
    ]
    assert "left out: 2," in fields["author_notes"]
    [sample] = fields["samples"]
    assert (sample["case_count"], sample["control_count"]) == (40, 60)
    assert (fields["trait_description"], fields["genome_assembly"]) == (["LDL: high"], "GRCh38")


def test_a_conditional_analysis_is_declared(tmp_path):
    assert "Conditional" not in written(tmp_path, VARIANTS, 40)[1]["author_notes"]
    notes = written(tmp_path, VARIANTS, 40, ["2:9:G:T", "X:7:A:AT"])[1]["author_notes"]
    assert "Conditional" in notes and "2:9:G:T, X:7:A:AT" in notes


def test_a_quantitative_trait_with_nothing_tested(tmp_path):
    lines, fields = written(tmp_path, VARIANTS[4:5], None)
    assert len(lines) == 1
    assert fields["samples"][0]["case_control_study"] is False
