"""The default model as docs/genotypes.md gives it, person by person, in plain NumPy.

It takes the study's read model as given, and knows autosomal substitutions whose alternate allele
is the rarer. `low` is each person's number of alternate reads of low quality, or -1.
"""

from types import SimpleNamespace

import numpy as np
from scipy import optimize, stats


def reads_given(x, v, mean, spread):
    return stats.betabinom.pmf(x, v, mean / spread, (1 - mean) / spread)


def error_rate(wrong, exposure, weights, means):
    """Mean and squared coefficient of variation, under a mixture of gammas with shape 8."""
    shape, rate = 8 + wrong[:, None], 8 / means + exposure[:, None]
    logs = np.log(weights) + 8 * np.log(8 / means) - shape * np.log(rate)
    credit = np.exp(logs - logs.max(axis=1, keepdims=True))
    mean = np.average(shape / rate, axis=1, weights=credit)
    return mean, np.average(shape * (shape + 1) / rate**2, axis=1, weights=credit) / mean**2 - 1


def frequencies(alleles, homozygotes, people, further):
    f = np.maximum(alleles + further, 0.5) / (2 * people + max(further + 0.5, 1))
    two = np.minimum(f**2 * (homozygotes + 2) / (people * f**2 + 2), 0.99 * f)
    one = np.minimum(2 * (f - two), 0.99 * (1 - two))
    return np.stack([1 - one - two, one, two], axis=-1)


def fit_site(x, v, low, right_low, model):
    """Each person's prior, likelihood and posterior, by what all the others imply."""
    batch, factor = model.batch[model.group], model.factor[0, model.group]
    balance, balance_spread, spread, cell_cv2 = model.shape[0, batch].T
    mixture, graded = model.error_prior[0, batch].swapaxes(0, 1), (low >= 0) & (x <= 3)

    people_and_further = np.sum(v > 0), model.further_alleles

    def in_batch(values):
        return np.bincount(batch, values)[batch]

    def errors(wrong, exposure):
        e, cv2 = error_rate(wrong, exposure, *mixture)
        e = np.minimum(e * factor, 0.25)
        return e, np.minimum(spread + e * (cv2 + cell_cv2 * (1 + cv2)), 0.1)

    post, shift = np.eye(3)[(x > 1) * ((x > 0.25 * v) * 1 + (x >= 0.85 * v))], 0.0
    for _ in range(30):
        none, one, two = post.T
        alleles, twos = (one + 2 * two) * (v > 0), two * (v > 0)
        prior = frequencies(alleles.sum() - alleles, twos.sum() - twos, *people_and_further)
        wrong, exposure = none * x + two * (v - x), in_batch((1 - one) * v * factor)
        lows, bases = graded * none * low, graded * none * x
        usual = 30 * model.low_quality[batch, 1]
        wrong_low = (in_batch(lows) - lows + usual) / (in_batch(bases) - bases + 30)
        if_wrong, if_right = (stats.binom.pmf(low, x, rate) for rate in (wrong_low, right_low))
        likelihood = np.column_stack(
            [
                reads_given(x, v, *errors(in_batch(wrong) - wrong, exposure))
                * np.divide(if_wrong, if_right, out=np.ones(len(x)), where=graded),
                reads_given(x, v, balance + shift, balance_spread),
                reads_given(v - x, v, *errors(in_batch(wrong), exposure)),
            ]
        )
        post = bayes(prior, likelihood)
        shift = np.clip(post[:, 1] @ (x - v * balance) / (post[:, 1] @ v + 300), -0.15, 0.15)
    return SimpleNamespace(
        prior=prior,
        likelihood=likelihood,
        pooled=frequencies(alleles.sum(), twos.sum(), *people_and_further),
        errors=errors(in_batch(wrong), exposure),
        heterozygote=(balance + shift, balance_spread),
    )


def bayes(prior, likelihood):
    return prior * likelihood / np.sum(prior * likelihood, axis=-1, keepdims=True)


def carrier_ratio(fit):
    joint = (fit.prior * fit.likelihood)[:, 1:].sum(axis=1)
    return joint / fit.prior[:, 1:].sum(axis=1) / fit.likelihood[:, 0]


def sceptical_prior(fit):
    shares = np.minimum(np.array([1, 4, 16]) / len(fit.prior), 0.5)
    logs = np.log(1 - shares + shares * carrier_ratio(fit)[:, None])
    odds = 1e-3 * np.exp((logs.sum(axis=0) - logs).clip(max=30)).mean(axis=1)
    carrying = fit.prior[:, 1:] * (odds / (1 + odds))[:, None]
    return np.column_stack([1 - carrying.sum(axis=1), carrying])


def sensitivity(fit, v, q):
    """E[c | carrier] - E[c | not] of each person, under one prior q, without qualities."""
    x = np.arange(v.max() + 1)[:, None]
    none, two = reads_given(x, v, *fit.errors), reads_given(v - x, v, *fit.errors)
    carrying = fit.pooled[1] * reads_given(x, v, *fit.heterozygote) + fit.pooled[2] * two
    carrying /= fit.pooled[1:].sum()
    c = q * carrying / (q * carrying + (1 - q) * none + 1e-300)
    return np.sum(c * (carrying - none), axis=0)


def small_share(fit, x, v, mean, spread, batch):
    """The log likelihood ratio of an artefact with this share of reads, in some people."""

    def at_best(ratio):
        def cost(m):
            return -np.log(1 - m + m * ratio[batch]).sum()

        return -optimize.minimize_scalar(cost, bounds=(0, 1), options={"xatol": 1e-7}).fun

    true, affected = carrier_ratio(fit), reads_given(x, v, mean, spread) / fit.likelihood[:, 0]
    return at_best(0.25 * true + 0.75 * affected) - at_best(true)


def marked(heterozygous, x, alt_marked, rest, rest_marked, odd):
    """The same for alternate reads that have a mark, from the cells that have such reads."""
    rate = (rest_marked + 4 * (rest_marked.sum() + 0.5) / (rest.sum() + 1)) / (rest + 4)
    true, false = (
        reads_given(alt_marked, x, mean, 1 / (rest + 4)) for mean in (rate, 1 - 0.1 * (1 - rate))
    )
    ratio = false / ((1 - odd) * true + odd * false)
    return np.log(1 + 0.75 * heterozygous * (x > 1) * (ratio - 1)).sum()
