import re
from pathlib import Path

import pytest
import yaml

from readtrend.errors import InputError
from readtrend.pipeline.config.docs import config_reference, config_template
from readtrend.pipeline.config.loading import load_config
from readtrend.pipeline.config.schema import Config

REQUIRED = "samples: s.tsv\ngenes: g.bed\nreference: r.fa\n"


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "config.yaml").write_text(text, encoding)
    return load_config(tmp_path / "config.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_paths_start_at_the_config_and_survive_json(tmp_path, encoding):
    config = load(tmp_path, f"# Zoë's study\n{REQUIRED}".replace("\n", "\r\n"), encoding)
    assert (config.samples, config.outdir) == (tmp_path / "s.tsv", tmp_path / "results")
    assert Config.model_validate(config.model_dump(mode="json")) == config


def test_names_stay_text_and_blanks_are_defaults(tmp_path):
    text = "seed:\ncovariates: NO, 1.10\nmasks:\n  007:\n  on: {max_maf: 1e-3}\nexport_vcf: yes\n"
    config = load(tmp_path, REQUIRED + text)
    assert {name: mask.max_maf for name, mask in config.masks.items()} == {"007": None, "on": 0.001}
    assert (config.covariates, config.seed, config.export_vcf) == (["NO", "1.10"], 1, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("covariate: [age]", "unknown key 'covariate'. Did you mean 'covariates'"),
        ("masks: {my-mask: {maxmaf: 0.1}}", "'masks.my-mask.maxmaf'. Did you mean 'max_maf'"),
        ("masks: {my-mask: {max_maf: 1}}", "masks.my-mask.max_maf: .* 0.5"),
        ("masks: {a: {max_maf: 0,01}}", "decimal point"),
        ("masks: {a: {min_score: 3}}", "`score` together"),
        ("genes: other.bed", "line 4: 'genes' is given twice"),
        ("reads:\n\tmin_base_quality: 3", "line 5.*indent with spaces"),
        ("genes_per_job: 0", "genes_per_job: '0' should be `auto` or a whole number"),
        ("people: {ancestry: yes}", "people.ancestry: 'yes' should be `auto` or a whole number"),
        ("masks: {a: {any_of: [{max_mac: 1}]}}", "put it beside `any_of`"),
        ("sites: a.vcf\nallele_depths: b.vcf", "remove `sites`"),
        ("model: published\ncovariates: [age]", "takes no `covariates`: use `robust`"),
        ("model: published\ntraits: [a]\ncondition_on: [b]", "no `traits` or `condition_on`"),
        ("model: published\nmasks: {a: {inheritance: recessive}}", "takes no recessive mask"),
        ("covariate_file: pcs.tsv", "list the columns of `covariate_file`"),
        ("min_base_quality: 3", "belongs under `reads`"),
        ("gene_sets: [a.gmt, b.gmt]", "gene_sets should be the path of one file"),
        ("ps4: {null_or: '0,5'}", "null_or should be a number like 0.05, not '0,5'"),
        ("ps4: {target_or: 0.5}", "below `null_or`"),
        ("seed: " + "[" * 600, "config.yaml"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, REQUIRED + text)


def test_all_mistakes_come_at_once(tmp_path):
    with pytest.raises(InputError) as caught:
        load(tmp_path, "model: best\nsead: 1\n")
    assert len(caught.value.problems) == 3


def test_the_template_shows_the_defaults(tmp_path):
    plain = load(tmp_path, config_template())
    filled = load(tmp_path, re.sub(r"(?m)^# (?= *\w+:)", "", config_template()))
    assert list(filled.masks) == ["rare", "lof", "damaging"]
    assert filled.model_copy(update={"masks": {}}) == plain


def test_the_manuals_examples_are_valid(tmp_path):
    page = (Path(__file__).parents[1] / "docs" / "inputs.md").read_text()
    examples = [yaml.safe_load(text) for text in re.findall(r"(?s)```yaml\n(.*?)```", page)]
    assert examples
    for example in examples:
        config = load(tmp_path, yaml.safe_dump(yaml.safe_load(REQUIRED) | example))
        assert config.model_fields_set >= set(example)


def test_the_reference_is_in_step():
    page = Path(__file__).parents[1] / "config" / "README.md"
    assert page.read_text() == config_reference() + "\n"
