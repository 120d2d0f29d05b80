"""Sex, from whether a person's reads show one copy of chromosome X or two."""

import numpy as np

from readtrend.arrays import Ints
from readtrend.people.calls import DEPTH, hardy_weinberg, pattern_chances
from readtrend.people.markers import Sites, choose_markers

RAREST = 0.01
ERROR = 0.01
FALSE_HETEROZYGOTES = 0.02
"""A male looks heterozygous this often, for each time that a female is."""
DECISIVE_LOG_ODDS = 5.0


def sex_from_reads(sites: Sites, batch: Ints) -> list[str]:
    """ "male", "female", or "" where the reads leave it open."""
    calls, frequency, _ = choose_markers(sites, sites.on_x, batch, RAREST)
    female = hardy_weinberg(frequency)
    male = np.column_stack([1 - frequency, np.zeros_like(frequency), frequency])
    male += FALSE_HETEROZYGOTES * (female - male)
    chances = pattern_chances(np.array([ERROR, 0.5, 1 - ERROR]))
    log_ratio, log_odds = np.log(male @ chances / (female @ chances)), np.zeros(len(batch))
    for rows in calls.blocks():
        patterns = calls.cells[rows] % len(DEPTH)
        log_odds += np.take_along_axis(log_ratio[rows], patterns, axis=1).sum(axis=0)
    return ["" if abs(x) <= DECISIVE_LOG_ODDS else "male" if x > 0 else "female" for x in log_odds]
