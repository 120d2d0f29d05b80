import os
import re
import tomllib
from dataclasses import replace

import pytest
import yaml

from readtrend.digests import LARGEST_HASHED_AGAIN, content, read_json, write_json
from readtrend.workflow.counting import bundle_samples
from readtrend.workflow.folders import RunFiles
from readtrend.workflow.location import ROOT
from readtrend.workflow.plan import Plan
from readtrend.workflow.planning import automatic_sizes
from readtrend.workflow.recipes import Wildcards
from readtrend.workflow.resources import costs


def test_a_large_file_is_known_by_its_content_whatever_its_date(tmp_path):
    file, memo = tmp_path / "large", tmp_path / "memo"
    file.write_bytes(bytes(LARGEST_HASHED_AGAIN + 1))
    before = content(file, memo)
    os.utime(file, (1e9, 1e9))
    assert content(file, memo) == before
    while file.stat().st_ctime_ns == read_json(next(memo.iterdir()))["state"][-1]:
        file.write_bytes(b"x" * (LARGEST_HASHED_AGAIN + 1))
        os.utime(file, (1e9, 1e9))
    assert content(file, memo) != before


def test_a_record_with_any_bit_flipped_is_itself_or_empty(tmp_path):
    file, record = tmp_path / "record.json", {"people": 12, "names": ["a"]}
    write_json(file, record)
    whole = file.read_bytes()
    for place in range(len(whole)):
        for bit in 1, 16, 128:
            file.write_bytes(whole[:place] + bytes([whole[place] ^ bit]) + whole[place + 1 :])
            assert read_json(file) in (record, {})


@pytest.mark.parametrize(
    ("genes", "people", "shards"),
    [(1, 10, 1), (40, 100, 1), (20_000, 16, 20), (19_001, 20_000, 80), (3, 10**7, 1)],
)
def test_the_number_of_shards_follows_the_study(finished, genes, people, shards):
    size, parts = automatic_sizes(genes, people)
    plan = Plan.from_record(read_json(RunFiles(finished.results).plan))
    plan = replace(plan, genes=genes, genes_per_job=size, shards_per_job=parts)
    rows = [plan.rows(shard) for shard in plan.shards]
    assert len(rows) == shards and all(rows)
    assert [row for some in rows for row in some] == list(range(genes))


def test_exomes_are_counted_alone_and_small_files_together():
    sizes = {"a": 10**6, "b": 10**6, "c": 5 * 10**9, "d": 5 * 10**9, "e": 0}
    assert bundle_samples(sizes) == [["a", "b"], ["c"], ["d"], ["e"]]
    assert [len(b) for b in bundle_samples(dict.fromkeys(map(str, range(120)), 1))] == [50, 50, 20]


def test_resources_follow_the_input_and_double_on_a_retry(finished):
    small = Plan.from_record(read_json(RunFiles(finished.results).plan))
    large = replace(small, people=20_000, genes=20_000, genes_per_job=100)
    shard = Wildcards(shard="00000")
    little, much = (costs(plan, 1000, per_1000_people=100, minutes=5) for plan in (small, large))
    for resource in "mem_mb", "runtime":
        assert little[resource](shard, 1) < much[resource](shard, 1) == much[resource](shard, 2) / 2
    assert (much["mem_mb"](shard, 1), much["runtime"](shard, 1)) == (3000, 20)


def test_the_conda_environment_and_the_lock_hold_every_dependency():
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    *conda, pip = yaml.safe_load((ROOT / "envs/readtrend.yaml").read_text())["dependencies"]
    assert set(needs) <= {*conda, *pip["pip"]}
    locked = re.findall(r"^([\w-]+)==", (ROOT / "requirements.lock").read_text(), re.MULTILINE)
    assert {re.split("[<>=]", need)[0] for need in needs} <= set(locked)
