import numpy as np
import pytest
from study_files import configure, sheet_of, vcf

from readtrend.errors import InputError
from readtrend.pipeline.study.check import check

PEOPLE = [f"s{number:02}" for number in range(40)]
CARRIERS_ONLY = r"s01, s03, s05 and 17 more have reads only at .* \(batch case\)"


def check_calls(tmp_path, *records, keys="GT:AD:DP", header=()):
    """Each record is a position, an alternate and everybody's calls. Odd people are cases."""
    lines = (f"1 {pos} . A {alt} . . . {keys} {' '.join(calls)}" for pos, alt, calls in records)
    depths = vcf(*lines, samples=" ".join(PEOPLE), header=header)
    genes = "1\t0\t9999\tG\n"
    return check(configure(tmp_path, samples=sheet_of(PEOPLE), allele_depths=depths, genes=genes))


def singletons(each, in_other_cases):
    """Everybody carries `each` variants of their own. The controls were called jointly."""
    for site in range(each * len(PEOPLE)):
        calls = ["0/0:30,0:30", in_other_cases] * (len(PEOPLE) // 2)
        calls[site % len(PEOPLE)] = "0/1:15,15:30"
        yield site + 1, "C", calls


@pytest.mark.parametrize("each", [1, 12])
@pytest.mark.parametrize("absent", ["./.:.:.", "0/0:0,0:0", "."])
def test_an_arm_of_merged_single_sample_vcfs_is_refused(tmp_path, each, absent):
    with pytest.raises(InputError, match=CARRIERS_ONLY):
        check_calls(tmp_path, *singletons(each, absent))


def test_splitting_does_not_hide_a_merge(tmp_path):
    first, second = ["0/1:15,15:30", "0/0:15,0:30"] * 20, ["0/0:15,0:30", "0/1:15,15:30"] * 20
    with pytest.raises(InputError, match=CARRIERS_ONLY):
        check_calls(tmp_path, *singletons(2, "./."), (900, "C", first), (900, "G", second))


def called_in_groups(group, n_sites):
    """Everybody has reads wherever their group has a carrier. None is a joint call."""
    rng = np.random.default_rng(1)
    for pos in range(1, n_sites + 1):
        carrier = rng.permutation(len(PEOPLE)) < rng.choice([1, 1, 1, 2, 2, 3, 5])
        covered = True if group is None else np.isin(group, group[carrier])
        yield pos, "C", np.select([carrier, covered], ["0/1:15,15:30", "0/0:30,0:30"], "./.")


@pytest.mark.parametrize("n_groups", [2, 4, 8])
def test_arms_that_were_called_apart_are_refused(tmp_path, n_groups):
    with pytest.raises(InputError, match="batch 'case' has reads only at the variants that some"):
        check_calls(tmp_path, *called_in_groups(np.arange(len(PEOPLE)) % n_groups, 300))
    assert check_calls(tmp_path, *called_in_groups(None, 300))


def test_reference_calls_need_a_depth(tmp_path):
    with pytest.raises(InputError, match=r"batch 'case', 98% .* neither AD nor DP"):
        check_calls(tmp_path, *singletons(1, "0/0:.:."))
    assert check_calls(tmp_path, *singletons(1, "0/0:.:30"))


@pytest.mark.parametrize("depth", [0.3, 1, 4])
def test_shallow_people_and_other_kits_are_not_taken_for_a_merge(tmp_path, depth):
    rng = np.random.default_rng(1)
    on_target = np.ones((300, len(PEOPLE)))
    on_target[100:, 1::2] = 0
    reads = rng.poisson(depth * on_target)
    frequency = rng.beta(0.3, 1.5, (300, 1))
    alt = rng.binomial(reads, rng.binomial(2, frequency, reads.shape) / 2)
    calls = np.char.add(np.char.add((reads - alt).astype(str), ","), alt.astype(str))
    records = ((pos, "C", row) for pos, row in enumerate(calls, 1))
    assert "20 cases and 20 controls" in check_calls(tmp_path, *records, keys="AD")


@pytest.mark.parametrize(
    ("keys", "message"), [("AD", "AD is a single number"), ("LAD", "LAD comes without LAA")]
)
def test_depths_that_name_no_allele_are_refused(tmp_path, keys, message):
    header = ['##FORMAT=<Description="Not ID=DP, Number=R",Type=Integer,Number=1,ID=AD>']
    with pytest.raises(InputError, match=message):
        check_calls(tmp_path, (5, "C", ["7"] * len(PEOPLE)), keys=keys, header=header)
