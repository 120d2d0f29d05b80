import os
import re
import tomllib
from dataclasses import replace

import pytest
import yaml

from readtrend.pipeline.config.schema import Config
from readtrend.sources import PACKAGE, imported_sources
from readtrend.workflow.fingerprints import LARGEST_HASHED, fingerprint
from readtrend.workflow.location import ROOT, SCRIPTS
from readtrend.workflow.plan import Plan, PlanFiles
from readtrend.workflow.planning import automatic_genes_per_job, bundle_samples
from readtrend.workflow.recipes import INGREDIENTS
from readtrend.workflow.resources import COSTS, resources_of


class Wildcards(dict):
    __getattr__ = dict.get


def test_every_rule_has_a_recipe_and_a_cost():
    assert {script.stem for script in SCRIPTS.glob("*.py")} == set(INGREDIENTS) == set(COSTS)


def test_every_setting_is_an_ingredient_or_read_by_the_check():
    read_by_the_check = {"samples", "columns", "covariates", "categorical", "covariate_file"}
    read_by_the_check |= {"genes", "noncoding_genes", "genes_per_job", "outdir"}
    assert set(Config.model_fields) - read_by_the_check <= set().union(*INGREDIENTS.values())


def test_counting_depends_on_its_own_code_and_not_on_the_rest():
    sources = imported_sources(SCRIPTS / "count_reads.py") - {SCRIPTS / "count_reads.py"}
    names = {str(source.relative_to(PACKAGE)) for source in sources}
    assert "counts/pileup.py" in names
    assert not [name for name in names if not name.startswith(("counts", "formats", "arrays"))]


def test_a_large_file_replaced_by_an_older_one_of_its_size_is_noticed(tmp_path):
    file = tmp_path / "large"
    file.write_bytes(bytes(LARGEST_HASHED + 1))
    before = fingerprint(file)
    os.utime(file, (1e9, 1e9))
    assert fingerprint(file) != before


@pytest.mark.parametrize(
    ("genes", "people", "shards"),
    [(1, 10, 1), (40, 100, 1), (20_000, 16, 20), (20_000, 20_000, 64), (3, 10**7, 1)],
)
def test_the_number_of_shards_follows_the_study(genes, people, shards):
    assert len(range(0, genes, automatic_genes_per_job(genes, people))) == shards


def test_exomes_are_counted_alone_and_small_files_together():
    sizes = {"a": 10**6, "b": 10**6, "c": 5 * 10**9, "d": 5 * 10**9, "e": 0}
    assert bundle_samples(sizes) == [["a", "b"], ["c"], ["d"], ["e"]]
    assert [len(b) for b in bundle_samples(dict.fromkeys(map(str, range(120)), 1))] == [50, 50, 20]


def test_resources_follow_the_input_and_double_on_a_retry(finished):
    small = Plan.read(PlanFiles.under(finished.results))
    large = replace(small, people=20_000, genes=20_000, genes_per_job=100)
    shard = Wildcards(shard="00000")
    for resource in "mem_mb", "runtime":
        little, much = (resources_of("fit_ltt", plan)[resource] for plan in (small, large))
        assert little(shard, 1) < much(shard, 1) == much(shard, 2) / 2
    assert resources_of("fit_ltt", large)["mem_mb"](shard, 1) <= 4000


def test_the_conda_environment_and_the_lock_hold_every_dependency():
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    *conda, pip = yaml.safe_load((ROOT / "envs/readtrend.yaml").read_text())["dependencies"]
    assert set(needs) <= {*conda, *pip["pip"]}
    locked = re.findall(r"^([\w-]+)==", (ROOT / "requirements.lock").read_text(), re.MULTILINE)
    assert {re.split("[<>=]", need)[0] for need in needs} <= set(locked)
