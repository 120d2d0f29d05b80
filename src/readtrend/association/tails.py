"""The tails of a sum of two-point terms and a normal one, by the saddlepoint approximation."""

import math
from typing import NamedTuple

from readtrend.arrays import Floats
from readtrend.compiled import kernel

SMALLEST_P = 1e-300
NEGLIGIBLE = 1e-4
"""Of the far tail, beside the near one."""


class Terms(NamedTuple):
    """U = sum of jump * (Binomial(people, chance) - its mean) + Normal(0, normal)."""

    jump: Floats
    chance: Floats
    people: Floats
    normal: float


@kernel
def two_sided_p(score: float, terms: Terms) -> float:
    """P(|U| > |score|), with ties counted by half."""
    variance, third, fourth = terms.normal, 0.0, 0.0
    for t in range(len(terms.jump)):
        jump, spread = terms.jump[t], terms.chance[t] * (1 - terms.chance[t])
        part = terms.people[t] * spread * jump**2
        variance += part
        third += part * jump * (1 - 2 * terms.chance[t])
        fourth += part * jump**2 * (1 - 6 * spread)
    z = abs(score) / math.sqrt(variance)
    skew, kurtosis = third / variance**1.5, fourth / variance**2
    normal = max(math.erfc(z / math.sqrt(2)), SMALLEST_P)
    if z < 0.1:
        return normal
    # Edgeworth's series, where it changes the normal tail by under a tenth.
    if (abs(kurtosis) + skew**2 * (1 + z**2)) * (1 + z**2) ** 2 < 2:
        series = kurtosis * (z**3 - 3 * z) / 24 + skew**2 * (z**5 - 10 * z**3 + 15 * z) / 72
        return float(normal + series * math.exp(-(z**2) / 2) * math.sqrt(2 / math.pi))
    own = _tail(score, terms, variance, 0.0)
    both = own + _tail(-score, terms, variance, own * NEGLIGIBLE)
    return min(max(both, _most_extreme(score, terms), SMALLEST_P), 1.0)


@kernel
def _tail(score: float, terms: Terms, variance: float, negligible: float) -> float:
    """Barndorff-Nielsen's formula, at the t where the cumulant function K has slope `score`."""
    side, target = math.copysign(1.0, score), abs(score)
    t, low, high = target / variance, 0.0, target / terms.normal
    for _ in range(100):
        value, slope, curve = _cumulant(side * t, terms)
        gap, chernoff = target - side * slope, math.exp(value - t * target)
        if chernoff < negligible:
            return 0.0
        if gap**2 < 1e-8 * curve:
            break
        low, high = (t, high) if gap > 0 else (low, t)
        t += gap / curve
        if not low < t < high:
            t = math.sqrt(low * high) if low else high / 4
    w = math.sqrt(2 * max(t * target - value, 1e-12))
    # Near an atom the correction overshoots, past Chernoff's bound.
    z = w + math.log(t * math.sqrt(curve) / w) / w
    return min(math.erfc(z / math.sqrt(2)) / 2, chernoff)


@kernel
def tilted(chance: float, log_odds_ratio: float) -> float:
    """The chance after its odds are multiplied."""
    return chance / (chance + (1 - chance) * math.exp(min(-log_odds_ratio, 700.0)))


@kernel
def _cumulant(t: float, terms: Terms) -> tuple[float, float, float]:
    """K(t), K'(t) and K''(t)."""
    value, slope, curve, product = terms.normal * t**2 / 2, terms.normal * t, terms.normal, 1.0
    for k in range(len(terms.jump)):
        jump, chance, people = terms.jump[k], terms.chance[k], terms.people[k]
        if t * jump > 0:  # The same term, in the form that cannot overflow.
            jump, chance = -jump, 1 - chance
        raised = chance * math.exp(t * jump)
        mean = 1 - chance + raised
        if people == 1 and product > 1e-200:  # A logarithm for each would be slow.
            product *= mean
        else:
            value += people * math.log(mean)
        value -= people * t * jump * chance
        slope += people * jump * (raised / mean - chance)
        curve += people * jump**2 * raised * (1 - chance) / mean**2
    return value + math.log(product), slope, curve


@kernel
def _most_extreme(score: float, terms: Terms) -> float:
    """The chance that every large term falls on the score's side. No p-value can be lower."""
    first = second = 0.0
    for k, jump in enumerate(terms.jump):
        first, second = first + terms.people[k] * abs(jump), second + terms.people[k] * jump**2
    all_fall = 1.0
    for k, jump in enumerate(terms.jump):
        if 3 * abs(jump) * first > second:
            chance = terms.chance[k] if jump * score > 0 else 1 - terms.chance[k]
            all_fall *= chance if terms.people[k] == 1 else chance ** terms.people[k]
    return all_fall
