"""The tail of Q, the sum of squares of some scores.

Q is a sum of squares of uncorrelated components, the eigenvectors of the scores' covariance. Each
person counts in a component by the share of their variance that lies there, but at full size,
since all their sites move together. That keeps the mean and variance of Q exact under linkage. The
components, each a binomial plus a normal, are then squared and convolved on a lattice.
"""

import math
from typing import NamedTuple

import numpy as np

from readtrend.arrays import Floats
from readtrend.association.joint import Joint
from readtrend.association.tails import SMALLEST_P
from readtrend.compiled import kernel

MANY_SCORES = 12
UNREMARKABLE = 0.07, 0.95
"""In this range, three moments give the p-value of that many scores well enough."""


class Component(NamedTuple):
    """jump * (Binomial(people, chance) - its mean) + Normal(0, normal)."""

    jump: float
    chance: float
    people: int
    normal: float


@kernel
def squares_p(scores: Joint) -> float:
    """P(Q > its observed value), with ties counted by half."""
    q, covariance = 0.0, scores.covariance.copy()
    for column, noise in enumerate(scores.noise):
        q += scores.score[column] ** 2
        covariance[column, column] += noise
    p = _by_moments(q, covariance, scores) if len(covariance) >= MANY_SCORES else 0.0
    if UNREMARKABLE[0] < p < UNREMARKABLE[1]:
        return p
    if not scores.people.any():
        variances = np.linalg.eigvalsh(covariance)
        # Bartlett's correction: the residuals' sum of squares is fixed, which lightens Q's tail.
        excess = (q - variances.sum()) / (variances[-1] + 1e-300) - 2
        return chi_square_mixture_tail(q * (1 + excess / (2 * scores.freedom)), variances)
    variances, vectors = np.linalg.eigh(covariance)
    if variances[-1] <= 0:
        return 1.0
    components = _components(scores, variances, vectors.T @ scores.loading)
    return _convolved_tail(q, components, variances[-1])


@kernel
def _by_moments(q: float, covariance: Floats, scores: Joint) -> float:
    """Wilson and Hilferty's tail; or 0, if lumps change Q's variance by over a quarter."""
    mean = variance = third = lumps = 0.0
    squared = covariance @ covariance
    for c in range(len(covariance)):
        mean, variance = mean + covariance[c, c], variance + 2 * squared[c, c]
        for d in range(len(covariance)):
            third += 8 * squared[c, d] * covariance[c, d]
    for t, size in enumerate(_sizes(scores.loading)):
        spread = scores.chance[t] * (1 - scores.chance[t])
        lumps += scores.people[t] * size**2 * (1 / spread - 6)
    if 4 * abs(lumps) >= variance:
        return 0.0
    x, skew = (q - mean) / math.sqrt(variance + lumps), third / variance**1.5
    z = 6 / skew * (max(1 + skew * x / 2, 0.0) ** (1 / 3) - 1) + skew / 6
    return math.erfc(z / math.sqrt(2)) / 2


@kernel
def _sizes(loading: Floats) -> Floats:
    """The variance that each term gives all the scores together."""
    sizes = np.zeros(loading.shape[1])
    for c in range(len(loading)):
        for t in range(len(sizes)):
            sizes[t] += loading[c, t] ** 2
    return sizes


@kernel
def _components(scores: Joint, variances: Floats, loading: Floats) -> list[Component]:
    """Match the binomial to the fourth and sixth powers of the terms' sizes."""
    factors, components = np.empty((len(scores.people), 4)), []
    for t, size in enumerate(_sizes(loading)):
        spread = scores.chance[t] * (1 - scores.chance[t])
        for power, factor in enumerate((1.0, size, size**2, size / spread)):
            factors[t, power] = scores.people[t] * factor
    powers = (loading * loading) @ factors
    for k, variance in enumerate(variances):
        second, fourth, sixth, lumps = powers[k, 0], powers[k, 1], powers[k, 2], powers[k, 3]
        if variance > 1e-9 * variances[-1]:
            count, lumpy, spread = 1, 0.0, 0.25
            if sixth > 1e-100:
                count = max(int(fourth * (fourth / sixth) ** 2 + 0.2), 1)
                lumpy = min(math.sqrt(count * fourth), second) * min(variance / second, 1.0)
                spread = min(fourth / lumps, 0.25)
            jump, chance = math.sqrt(lumpy / count / spread), 0.5 - math.sqrt(0.25 - spread)
            components.append(Component(jump, chance, count, max(variance - lumpy, 0.0)))
    return components


@kernel
def _convolved_tail(q: float, components: list[Component], largest: float) -> float:
    reach = min(math.sqrt(q / largest) + 3, 37.0)
    points = [_squared(component, reach) for component in components]
    lowest, tie = 0.0, 0.0
    for k, component in enumerate(components):
        lowest += points[k][0].min()
        tie = max(tie, _gap(component, q))
    top = q - lowest + tie / 2
    if top <= 0:
        return 1.0

    bins = min(max(6 * len(components), 96), 2048)
    below, after, squared = np.zeros(bins + 1), np.zeros(bins + 1), np.zeros(bins + 2)
    below[0], tail, step = 1.0, 0.0, top / (bins + 0.5)
    for values, masses in points:
        squared[:], least = 0.0, values.min()
        for j, mass in enumerate(masses):  # A value between two bins is shared between them.
            place = min((values[j] - least) / step, bins + 1.0)
            whole = min(int(place), bins)
            squared[whole] += mass * (whole + 1 - place)
            squared[whole + 1] += mass * (place - whole)
        after[:], beyond = 0.0, 0.0
        for j in range(bins + 1):
            beyond += squared[bins + 1 - j]
            tail += below[j] * beyond
            if squared[j] > 1e-150:
                _add_scaled(after[j:], below, squared[j])
        for j in range(bins + 1):
            below[j] = after[j] if after[j] > 1e-150 else 0.0
    for j in range(bins + 1):
        tail += below[j] * max(1 - (top - j * step) / max(tie, 1e-300), 0.0)
    return min(max(tail, _most_extreme(components, largest), SMALLEST_P), 1.0)


@kernel
def _squared(component: Component, reach: float) -> tuple[Floats, Floats]:
    """The values and masses of a component's square, as far as `reach` standard deviations."""
    jump, chance, count, normal = component
    sd = math.sqrt(normal + count * jump**2 * chance * (1 - chance))
    spacing = min(1.5, 0.15 * sd / math.sqrt(normal + 1e-300))
    side = int(reach / spacing)
    bell = np.empty(2 * side + 1)
    for j in range(len(bell)):
        bell[j] = math.exp(-0.5 * ((j - side) * spacing) ** 2)
    bell /= bell.sum()

    mean, span = count * chance, reach * math.sqrt(count * chance) + reach**2 / 2
    fewest, most = max(int(mean - span), 0), min(int(mean + span) + 1, count)
    values, masses = np.empty((2, (most - fewest + 1) * len(bell)))
    log_mass = math.lgamma(count + 1) - math.lgamma(fewest + 1) - math.lgamma(count - fewest + 1)
    log_mass += fewest * math.log(chance) + (count - fewest) * math.log1p(-chance)
    n, negligible = 0, math.exp(-(reach**2) / 2 - 3)
    for x in range(fewest, most + 1):
        mass = math.exp(log_mass)
        for j in range(len(bell)):
            if mass * bell[j] > negligible * chance:
                values[n] = (jump * (x - mean) + (j - side) * spacing * math.sqrt(normal)) ** 2
                masses[n], n = mass * bell[j], n + 1
        log_mass += math.log((count - x) / (x + 1) * chance / (1 - chance) + 1e-300)
    return values[:n], masses[:n]


@kernel
def _gap(component: Component, q: float) -> float:
    """The distance between neighbouring values of a square near q, unless the normal fills it."""
    jump, chance, count, normal = component
    if jump**2 <= 12 * normal:
        return 0.0
    x = min(math.ceil(count * chance + math.sqrt(q) / jump), count) - count * chance
    return abs(x - 0.5) * jump * (jump - math.sqrt(12 * normal))


@kernel
def _most_extreme(components: list[Component], largest: float) -> float:
    """The chance that every large component is at its end. No p-value can be lower."""
    log_chance = 0.0
    for jump, chance, count, normal in components:
        if count * jump**2 * (count - 2 * chance) > largest:
            log_chance += count * math.log(chance)
        elif normal > largest / 3:
            return 0.0
    return math.exp(log_chance) if log_chance else 0.0


@kernel
def _add_scaled(target: Floats, source: Floats, factor: float) -> None:
    for j in range(len(target)):
        target[j] += factor * source[j]


@kernel
def chi_square_mixture_tail(q: float, variances: Floats) -> float:
    """P(sum of variance * chi-square_1 > q), by inverting its moment generating function.

    The contour starts at the saddlepoint and leans to the right, where the integrand dies away,
    so the relative error stays small far into the tail.
    """
    largest = variances.max()
    if q <= 0 or largest <= 0:
        return 1.0
    q, low, high = q / largest, 0.0, 0.5
    for _ in range(30):
        saddle = (low + high) / 2
        slope, curve = -q - 1 / saddle, saddle**-2
        for variance in variances:
            part = variance / (largest - 2 * saddle * variance)
            slope, curve = slope + part, curve + 2 * part**2
        low, high = (saddle, high) if slope < 0 else (low, saddle)
    spacing, tail = 0.12, 0.0
    ray = np.exp(-16 + 0.375j * math.pi) / math.sqrt(curve)
    rates = np.empty(len(variances))
    for k, variance in enumerate(variances):
        rates[k] = 2 * max(variance, 0.0) / (largest - 2 * saddle * variance)
    for _ in range(250):
        # The product of (1 - ray rate)^-1/2 by one root, whose sign turns at each branch cut.
        square, sign = 1.0 + 0j, 1.0
        for rate in rates:
            across, up = 1 - ray.real * rate, ray.imag * rate
            scale = 1 / (across**2 + up**2)
            turned = square * complex(across * scale, up * scale)
            square, sign = turned, -sign if turned.imag < 0 <= square.imag else sign
        term = sign * np.sqrt(square) * np.exp(-ray * q) / (saddle + ray) * ray
        tail, ray = tail + term.imag, ray * math.exp(spacing)
        if ray.real * q > 40 and abs(term) < 1e-12 * abs(tail):
            break
    log_scale = -saddle * q
    for variance in variances:
        log_scale -= 0.5 * math.log1p(-2 * saddle * variance / largest)
    return min(max(tail * spacing / math.pi * math.exp(log_scale), SMALLEST_P), 1.0)
