"""SKAT (Wu et al. 2011): Q = sum over sites of (weight * score)^2."""

import math

import numpy as np

from readtrend.arrays import Floats, Ints
from readtrend.association.design import Design
from readtrend.association.null import (
    SMALLEST_P,
    Terms,
    add_scaled,
    adjusted_terms,
    distribution,
    effective_count,
    noise_variance,
    site_terms,
    tie_margin,
)
from readtrend.compiled import kernel
from readtrend.genotypes.evidence import Evidence

MAX_CORRELATED_SITES = 1500
"""Beyond this many, the sites that matter least are taken to be unlinked."""


def beta_weights(frequency: Floats) -> Floats:
    """The Beta(1, 25) density at each minor allele frequency."""
    weights: Floats = 25 * (1 - np.minimum(frequency, 1 - frequency)) ** 24
    return weights


def skat(evidence: Evidence, design: Design, weights: Floats, *, asymptotic: bool = False) -> float:
    """The p-value of SKAT. If `asymptotic`, every score is taken as normal, as R's SKAT does."""
    cells = evidence.candidates
    worth = cells.dosage[:, None] * cells.scale
    null = site_terms(cells.site, len(weights), cells.person, worth, design)
    q = float(np.sum((weights * evidence.totals.dosage_score) ** 2))
    if asymptotic:
        return chi_square_mixture_tail(q, _components(null, design, weights, noise=0.0)[0])

    noise, (n_people, n_columns) = noise_variance(design), design.basis.shape
    eigenvalues, sites = _components(null, design, weights, noise)
    eigenvalues *= n_people / max(n_people - n_columns, 1)
    q *= (1 - tie_margin(effective_count(null.sd))) ** 2
    if q <= 0 or not len(eigenvalues):
        return 1.0
    tail = _discrete_tail(q, eigenvalues, sites, null, design.risk, design.basis, noise)
    rarest = np.minimum(null.chance, 1 - null.chance)[np.unique(null.person, return_index=True)[1]]
    return min(max(tail, float(rarest.prod()), SMALLEST_P), 1.0)


def _components(null: Terms, design: Design, weights: Floats, noise: float) -> tuple[Floats, Ints]:
    """Eigenvalues of the weighted scores' covariance, and the site that each is most like."""
    order = np.argsort(-(weights**2) * np.diff(null.start), kind="stable")
    linked, rest = order[:MAX_CORRELATED_SITES], order[MAX_CORRELATED_SITES:]
    variance, covariance = _covariance(null, design.basis, weights, linked)
    # Sites with a mere trace of evidence add next to nothing to Q, so they share one site's noise.
    added = variance.clip(noise * weights**2 / len(weights), noise * weights**2)
    values, vectors = np.linalg.eigh(covariance + np.diag(added[linked]))
    values = np.concatenate([values, (variance + added)[rest]])
    sites = np.concatenate([linked[np.abs(vectors).argmax(axis=0)], rest])
    kept = values > 1e-9 * max(values.max(), 1e-12)
    return values[kept], sites[kept]


@kernel
def _covariance(null: Terms, basis: Floats, weights: Floats, linked: Ints) -> tuple[Floats, Floats]:
    """Given the covariates: every weighted score's variance, and the `linked` ones' covariance."""
    explained, variance = np.zeros((len(weights), basis.shape[1])), np.zeros(len(weights))
    for site in range(len(weights)):
        for t in range(null.start[site], null.start[site + 1]):
            variance[site] += null.sd[t] ** 2
            for column in range(basis.shape[1]):
                explained[site, column] += null.sd[t] * basis[null.person[t], column]
        for column in range(basis.shape[1]):
            variance[site] -= explained[site, column] ** 2
        variance[site] *= weights[site] ** 2

    covariance, dense = np.empty((len(linked), len(linked))), np.empty(len(basis))
    for a, site in enumerate(linked):
        dense[:] = 0.0
        for t in range(null.start[site], null.start[site + 1]):
            dense[null.person[t]] = null.sd[t]
        for b in range(a + 1):
            total, other = 0.0, linked[b]
            for t in range(null.start[other], null.start[other + 1]):
                total += dense[null.person[t]] * null.sd[t]
            for column in range(basis.shape[1]):
                total -= explained[site, column] * explained[other, column]
            covariance[a, b] = covariance[b, a] = total * weights[site] * weights[other]
    return variance, covariance


@kernel
def _discrete_tail(
    q: float,
    eigenvalues: Floats,
    sites: Ints,
    null: Terms,
    risk: Floats,
    basis: Floats,
    noise: float,
) -> float:
    """P(sum of eigenvalue * Z^2 > q), each Z shaped like the standardised score of its site."""
    bins = min(max(8 * len(sites), 512), 4096)
    below, after, squared = np.zeros(bins + 1), np.zeros(bins + 1), np.zeros(bins + 2)
    below[0] = 1.0
    tail, total = 0.0, eigenvalues.sum()
    for component, site in enumerate(sites):
        sd, chance, rest = adjusted_terms(null, site, risk, basis, noise)
        if eigenvalues[component] < 1e-3 * total and len(sd) > 100:
            sd, chance = sd[:0], chance[:0]
        lowest, step, mass = distribution(sd, chance, rest)
        unit = eigenvalues[component] / (rest + (sd * sd).sum()) * (bins + 0.5) / q
        squared[:] = 0.0
        for j in range(len(mass)):
            for offset in (-0.25, 0.25):
                place = min((lowest + (j + offset) * step) ** 2 * unit, bins + 1.0)
                whole = min(int(place), bins)
                squared[whole] += mass[j] / 2 * (whole + 1 - place)
                squared[whole + 1] += mass[j] / 2 * (place - whole)
        after[:] = 0.0
        beyond = 0.0
        for j in range(bins + 1):
            beyond += squared[bins + 1 - j]
            tail += below[j] * beyond
        for j in range(bins + 1):
            if squared[j] > 1e-150:
                add_scaled(after[j:], below, squared[j])
        for j in range(bins + 1):
            below[j] = after[j] if after[j] > 1e-150 else 0.0
    return tail


def chi_square_mixture_tail(q: float, eigenvalues: Floats) -> float:
    """P(sum of eigenvalue * chi-square_1 > q), by inverting its moment generating function.

    The contour starts at the saddlepoint and leans to the right, where the integrand dies away,
    so the relative error stays small far into the tail.
    """
    if q <= 0 or not len(eigenvalues):
        return 1.0
    q, scaled = q / eigenvalues.max(), eigenvalues / eigenvalues.max()
    low, high = 0.0, 0.5
    for _ in range(50):
        saddle = (low + high) / 2
        slope = np.sum(scaled / (1 - 2 * saddle * scaled)) - q - 1 / saddle
        low, high = (saddle, high) if slope < 0 else (low, saddle)
    width = (np.sum(2 * (scaled / (1 - 2 * saddle * scaled)) ** 2) + saddle**-2) ** -0.5
    spacing = 0.1
    ray = width * np.exp(np.arange(-20, 14, spacing) + 0.375j * math.pi)
    s = saddle + ray
    log_integrand = -0.5 * np.log(1 - 2 * np.outer(s, scaled)).sum(axis=1) - s * q - np.log(s)
    tail = float(np.sum(np.exp(log_integrand) * ray).imag) * spacing / math.pi
    return min(max(tail, SMALLEST_P), 1.0)
