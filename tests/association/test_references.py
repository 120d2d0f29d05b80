"""SKAT against R, and CMAT against its definition, on the same dosages."""

import itertools
import shutil
import subprocess

import numpy as np
import pytest
from cohorts import cohort_of, simulate

from readtrend.simulate.scenario import Arm, Scenario

# Davies' method, which R's SKAT uses, is asked for more digits than its default of 1e-6 gives.
R_SKAT = """
suppressMessages(library(SKAT))
case <- scan("case", quiet = TRUE)
null <- SKAT_Null_Model(case ~ 1, out_type = "D", Adjustment = FALSE)
read <- function(name) as.matrix(read.table(name))
test <- function(Z) suppressWarnings(SKAT(Z, null, is_dosage = TRUE))$p.value
usual <- sapply(commandArgs(TRUE), function(name) test(read(name)))
davies <- SKAT:::SKAT_davies
exact <- function(q, lambda, ...) davies(q, lambda, acc = 1e-13, lim = 1e8)
assignInNamespace("SKAT_davies", exact, "SKAT")
cat(usual, sapply(commandArgs(TRUE), function(name) test(read(name))))
"""


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R with the SKAT package is not on PATH")
def test_published_skat_is_that_of_r(tmp_path):
    scenario = Scenario(Arm(200, depth=8), Arm(300, depth=8), (6, 9), (0.004, 0.03))
    ours = {}
    for odds_ratio in (1, 2, 3, 4, 5, 6):
        people, genes = simulate(scenario, 3, odds_ratio=odds_ratio)
        cohort = cohort_of(people, genes, model="published")
        for number, gene in enumerate(genes):
            fit, name = cohort.gene(*gene.reads), f"{odds_ratio}-{number}"
            np.savetxt(tmp_path / name, fit.posteriors().dosage.T)
            ours[name] = fit.test(max_maf=0.5).skat_p
    ours = {name: p for name, p in ours.items() if p > 1e-9}
    np.savetxt(tmp_path / "case", people.case)
    (tmp_path / "skat.R").write_text(R_SKAT)
    printed = subprocess.check_output(["Rscript", "skat.R", *ours], cwd=tmp_path)
    usual, exact = np.array(printed.split(), dtype=float).reshape(2, -1)
    p = np.array([*ours.values()])

    assert p.min() < 1e-8 and p.max() > 0.1
    assert p == pytest.approx(exact, rel=5e-4, abs=0)
    assert p == pytest.approx(usual, rel=5e-4, abs=1e-6)


def cmat_statistic(dosage, weights, case):
    minor, major = weights @ dosage, weights @ (2 - dosage)
    m_a, m_u, big_a, big_u = (x[arm].sum() for x in (minor, major) for arm in (case, ~case))
    scale = len(case) / (2 * case.sum() * (~case).sum() * weights.sum())
    return scale * (m_a * big_u - m_u * big_a) ** 2 / ((m_a + m_u) * (big_a + big_u))


@pytest.mark.parametrize("seed", range(6))
def test_published_cmat_is_that_of_every_relabelling(seed):
    scenario = Scenario(Arm(4 + seed, depth=6), Arm(6, depth=6), (3, 4), (0.1, 0.2))
    people, genes = simulate(scenario, 1, seed, odds_ratio=4)
    fit = cohort_of(people, genes, model="published").gene(*genes[0].reads)
    dosage = fit.posteriors().dosage
    dosage = np.where(dosage.mean(axis=1, keepdims=True) > 1, 2 - dosage, dosage)
    weights = np.random.default_rng(seed).uniform(0.5, 2, len(dosage))

    everybody = np.arange(len(people.case))
    relabelled = [
        cmat_statistic(dosage, weights, np.isin(everybody, cases))
        for cases in itertools.combinations(everybody, people.case.sum())
    ]
    observed = cmat_statistic(dosage, weights, people.case)
    as_extreme = np.mean(np.sqrt(relabelled) >= np.sqrt(observed) - 1e-7)
    assert fit.test(0.5, weights).cmat_p == pytest.approx(as_extreme, abs=1e-9)
