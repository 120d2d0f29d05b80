"""The published model by brute force: all 3^M genotype vectors, plain EM, random starts."""

from itertools import product

import numba
import numpy as np
from scipy.special import comb, logsumexp
from scipy.stats import binom

from readtrend.arrays import Reads


def loglik_at(reads, case, vectors, frequency, error, penetrance):
    """A4, term by term."""
    e = error[case.astype(int)]
    success = e + vectors[:, :, None] * (0.5 - e)
    is_case = penetrance[vectors.any(axis=1).astype(int), None]
    prior = frequency[:, None] * np.where(case, is_case, 1 - is_case)
    terms = binom.logpmf(reads.alt, reads.depth, success).sum(axis=1) + np.log(prior)
    return logsumexp(terms, axis=0).sum()


def brute_force_loglik(reads, case, associated, rng, starts=3):
    """The highest log-likelihood that EM reaches."""
    vectors = np.array(list(product(range(3), repeat=len(reads.alt))))
    x, v = reads.alt.T, reads.depth.T
    is_0, is_1, is_2 = (genotype == vectors.T for genotype in range(3))
    wrong, right = x @ is_0 + (v - x) @ is_2, (v - x) @ is_0 + x @ is_2
    fixed = comb(v, x).prod(axis=1, keepdims=True) * 0.5 ** (v @ is_1)
    return max(
        _em(
            fixed,
            wrong,
            right,
            case.astype(int),
            rng.dirichlet(np.full(len(vectors), 5.0)),
            10 ** rng.uniform(-3, -0.5, 2),
            associated,
        )
        for _ in range(starts)
    )


@numba.njit(cache=True)
def _em(fixed, wrong, right, arm, g, error, associated):
    n_people, n_vectors = fixed.shape
    f = np.full(2, arm.mean())
    exponents = np.arange((wrong + right).max() + 1)
    tau, previous = np.empty(n_vectors), -np.inf
    for _ in range(2000):
        loglik, people, tally = 0.0, np.zeros((2, n_vectors)), np.zeros((2, 2))
        for a in range(2):
            misread, read = error[a] ** exponents, (1 - error[a]) ** exponents
            status = f if a else 1 - f
            for k in np.flatnonzero(arm == a):
                for j in range(n_vectors):
                    tau[j] = fixed[k, j] * misread[wrong[k, j]] * read[right[k, j]]
                    tau[j] *= g[j] * status[min(j, 1)]
                total = tau.sum()
                loglik += np.log(total)
                for j in range(n_vectors):
                    weight = tau[j] / total
                    people[a, j] += weight
                    tally[a, 0] += weight * wrong[k, j]
                    tally[a, 1] += weight * right[k, j]
        if loglik - previous < 1e-5:
            break
        previous = loglik
        g = np.maximum((people[0] + people[1]) / n_people, 1e-30)
        for a in range(2):
            error[a] = min(tally[a, 0] / max(tally[a].sum(), 1e-300), 0.5)
        if associated:
            f[0] = people[1, 0] / people[:, 0].sum()
            f[1] = people[1, 1:].sum() / people[:, 1:].sum()
    return loglik


def random_gene(rng):
    """A small gene: often shallow, often with linked variants, sometimes truly associated."""
    n_sites, n_people = rng.integers(1, 7), rng.integers(10, 80)
    case = np.arange(n_people) < rng.integers(n_people // 4, n_people * 3 // 4)
    frequency = 10 ** rng.uniform(-2, -0.6, (n_sites, 1)) * np.where(case, rng.choice([1, 3]), 1)
    haplotype = np.cumsum(rng.random(n_sites) >= rng.choice([0, 0.6]))
    genotype = (rng.random((2, n_sites + 1, n_people))[:, haplotype] < frequency).sum(axis=0)
    depth = rng.poisson(rng.choice([2, 4, 8, 30], 2)[case.astype(int)], genotype.shape)
    error = (10 ** rng.uniform(-3, -1.2, 2))[case.astype(int)]
    share = error + genotype * (0.5 - error)
    return Reads(rng.binomial(depth, share), depth), case
