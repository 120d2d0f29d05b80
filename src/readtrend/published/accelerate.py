"""Run EM to convergence in far fewer steps, by squared extrapolation (SQUAREM)."""

import numpy as np

from readtrend.arrays import Floats
from readtrend.compiled import kernel
from readtrend.published.em import MAX_ERROR, Pairs, Parameters, expect, maximise, share

MAX_CYCLES = 1000


@kernel
def converge(
    pairs: Pairs, start: Parameters, associated: bool, tolerance: float
) -> tuple[Parameters, float, bool]:
    """The optimum on a fixed support, its log-likelihood, and whether EM came to rest."""
    current, expected = start, expect(pairs, start)
    longest, calm_cycles = 4.0, 0
    for _ in range(MAX_CYCLES):
        before = expected.loglik
        once = maximise(expected, associated)
        after_once = expect(pairs, once)
        twice = maximise(after_once, associated)
        leap, length = _extrapolate(current, once, twice, longest)
        current = maximise(expect(pairs, leap), associated)
        expected = expect(pairs, current)
        if not expected.loglik >= after_once.loglik:
            current, expected = twice, expect(pairs, twice)
            longest = max(length / 4, 1.0)
        elif length == longest:
            longest *= 4
        # Short and long leaps alternate, so one small gain does not mean that the top is near.
        calm_cycles = calm_cycles + 1 if expected.loglik - before < tolerance else 0
        if calm_cycles == 3:
            break
    return current, expected.loglik, calm_cycles == 3


@kernel
def _extrapolate(
    start: Parameters, once: Parameters, twice: Parameters, longest: float
) -> tuple[Parameters, float]:
    """Continue the path of two EM steps, by at most `longest` times."""
    path, second, third = _angles(start), _angles(once), _angles(twice)
    speed = bend = 0.0
    for i in range(len(path)):
        speed += (second[i] - path[i]) ** 2
        bend += (third[i] - 2 * second[i] + path[i]) ** 2
    t = min(max(np.sqrt(speed / bend), 1.0), longest) if bend > 0 else 1.0
    for i in range(len(path)):
        angle = (1 - t) ** 2 * path[i] + 2 * t * (1 - t) * second[i] + t**2 * third[i]
        path[i] = share(np.sin(angle) ** 2, np.cos(angle) ** 2)
    for arm in range(2):
        path[arm] = min(path[arm], MAX_ERROR)
    return Parameters(path[4:] / path[4:].sum(), path[:2], path[2:4]), t


@kernel
def _angles(parameters: Parameters) -> Floats:
    """Probabilities as arcsines of square roots: a scale on which no leap can leave [0, 1]."""
    angles = np.empty(4 + len(parameters.frequency))
    i = 0
    for probabilities in (parameters.error, parameters.penetrance, parameters.frequency):
        for probability in probabilities:
            angles[i] = np.arcsin(np.sqrt(min(probability, 1.0)))
            i += 1
    return angles
