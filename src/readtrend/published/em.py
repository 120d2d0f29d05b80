"""One step of the appendix's EM algorithm, under its equation numbers.

A read at a heterozygous site shows either allele with probability 1/2. At a homozygous site it is
wrong with probability e, the arm's error rate, and right otherwise. So A2, the probability of a
person's reads given a genotype vector, depends on the vector through two counts only:

    P(reads | every site heterozygous) * (2 e) ** wrong * (2 (1 - e)) ** right
"""

from typing import NamedTuple

import numpy as np

from readtrend.arrays import Floats, Ints
from readtrend.compiled import kernel

# Estimates of exactly 0 or 1 are ordinary here. This margin keeps their logarithms finite.
MARGIN = 1e-14
# Past one half, an arm's two homozygotes would swap names.
MAX_ERROR = 0.5
MAX_LOG_RATIO = 300.0


class Parameters(NamedTuple):
    """What EM estimates. Arm 0 is the controls; vector 0 is the one without any variant."""

    frequency: Floats
    """g: the frequency of each genotype vector in the support."""
    error: Floats
    """Epsilon: the error rate of each arm."""
    penetrance: Floats
    """f: P(case) for a non-carrier and a carrier, expit(alpha) and expit(alpha + beta)."""


class Pairs(NamedTuple):
    """Each person, paired with the genotype vectors that could explain their reads.

    A pair's read counts are differences from those of the person's likeliest vector. Nothing then
    underflows at any depth, and the few distinct differences (patterns) are evaluated once each.
    """

    arm: Ints
    copies: Floats
    heterozygous_loglik: Floats
    wrong: Ints
    right: Ints
    first: Ints
    """Person k has the pairs from first[k] up to first[k + 1]."""
    vector: Ints
    pattern: Ints
    pattern_arm: Ints
    pattern_wrong: Ints
    pattern_right: Ints


class Expectation(NamedTuple):
    """Sums over people, weighted by the posterior probabilities tau."""

    loglik: float
    people: Floats
    """Arms by vectors: the sum of tau."""
    wrong: Floats
    """By arm: the numerator of A9."""
    right: Floats
    """By arm: what the denominator of A9 adds to its numerator."""


@kernel
def read_loglik(wrong: int, right: int, error: float) -> float:
    """A2 in logs, less its value with every site heterozygous."""
    return float(wrong * np.log(2 * error) + right * np.log(2 * (1 - error)))


@kernel
def joint_prior(parameters: Parameters) -> Floats:
    """f times g, arms by vectors. The weight w is 1 for a carrier of any variant, else 0."""
    prior = np.empty((2, len(parameters.frequency)))
    for vector, frequency in enumerate(parameters.frequency):
        penetrance = parameters.penetrance[min(vector, 1)]
        prior[0, vector] = (1 - penetrance) * frequency
        prior[1, vector] = penetrance * frequency
    return prior


@kernel
def pattern_ratios(pairs: Pairs, error: Floats) -> Floats:
    """A2 for each pattern, relative to the person's likeliest vector."""
    ratio = np.empty(len(pairs.pattern_arm))
    for p, arm in enumerate(pairs.pattern_arm):
        log_ratio = read_loglik(pairs.pattern_wrong[p], pairs.pattern_right[p], error[arm])
        ratio[p] = np.exp(min(log_ratio, MAX_LOG_RATIO))
    return ratio


@kernel
def expect(pairs: Pairs, parameters: Parameters) -> Expectation:
    """The E-step: the log-likelihood (A3, A4) and the posterior probabilities (A5)."""
    prior, ratio = joint_prior(parameters), pattern_ratios(pairs, parameters.error)
    people, by_pattern = np.zeros(prior.shape), np.zeros(len(ratio))
    wrong, right = np.zeros(2), np.zeros(2)
    loglik = 0.0
    for k, arm in enumerate(pairs.arm):
        vector = pairs.vector[pairs.first[k] : pairs.first[k + 1]]
        pattern = pairs.pattern[pairs.first[k] : pairs.first[k + 1]]
        total = 0.0
        for i in range(len(vector)):
            total += prior[arm, vector[i]] * ratio[pattern[i]]
        scale = pairs.copies[k] / total
        for i in range(len(vector)):
            tau = prior[arm, vector[i]] * ratio[pattern[i]] * scale  # A5
            people[arm, vector[i]] += tau
            by_pattern[pattern[i]] += tau
        loglik += pairs.copies[k] * (pairs.heterozygous_loglik[k] + np.log(total))
        wrong[arm] += pairs.copies[k] * pairs.wrong[k]
        right[arm] += pairs.copies[k] * pairs.right[k]
    for arm in range(2):
        loglik += read_loglik(wrong[arm], right[arm], parameters.error[arm])
    for p, arm in enumerate(pairs.pattern_arm):
        wrong[arm] += by_pattern[p] * pairs.pattern_wrong[p]
        right[arm] += by_pattern[p] * pairs.pattern_right[p]
    return Expectation(loglik, people, wrong, right)


@kernel
def maximise(expected: Expectation, associated: bool) -> Parameters:
    """The M-step, under the alternative if `associated` and under the null otherwise."""
    controls, cases = expected.people[0], expected.people[1]
    frequency, error, penetrance = np.empty(len(cases)), np.empty(2), np.empty(2)
    n_people = controls.sum() + cases.sum()
    for vector in range(len(frequency)):
        frequency[vector] = max((controls[vector] + cases[vector]) / n_people, MARGIN)  # A8
    for arm in range(2):
        error[arm] = min(share(expected.wrong[arm], expected.right[arm]), MAX_ERROR)  # A9
    if associated:
        penetrance[0] = share(cases[0], controls[0])  # A6
        penetrance[1] = share(cases[1:].sum(), controls[1:].sum())  # A7
    else:
        penetrance[:] = share(cases.sum(), controls.sum())  # A14
    return Parameters(frequency, error, penetrance)


@kernel
def share(part: float, rest: float) -> float:
    """part / (part + rest), kept off 0 and 1; one half where there is nothing to go by."""
    return min(max(part / (part + rest), MARGIN), 1 - MARGIN) if part + rest > 0 else 0.5
