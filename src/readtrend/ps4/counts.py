"""A variant's 2 x 2 table, and the classical statistics of it."""

from typing import NamedTuple

import numpy as np

from readtrend.arrays import Floats

Z_95 = 1.959963984540054


class Counts(NamedTuple):
    """Numbers of people. Each array has one entry per variant."""

    case_carriers: Floats
    cases: Floats
    control_carriers: Floats
    controls: Floats

    @property
    def carriers(self) -> Floats:
        return self.case_carriers + self.control_carriers

    @property
    def cells(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The paper's a, b, c and d: carriers and then non-carriers, cases before controls."""
        a, b = self.case_carriers, self.control_carriers
        return a, b, self.cases - a, self.controls - b


def odds_ratio_interval(counts: Counts) -> tuple[Floats, Floats, Floats]:
    """The odds ratio and Woolf's 95% limits. A table with an empty cell gets 0.5 added to each."""
    cells = np.array(counts.cells)
    a, b, c, d = cells + 0.5 * (cells == 0).any(axis=0)
    odds_ratio = np.where(counts.carriers > 0, a * d / (b * c), np.nan)
    spread = np.exp(Z_95 * np.sqrt(1 / a + 1 / b + 1 / c + 1 / d))
    lower, upper = odds_ratio / spread, odds_ratio * spread
    # With unequal arms the 0.5 can reverse the data: 0 of 300 against 5 of 300,000 would give 91.
    zero = (counts.case_carriers == 0) & (odds_ratio > 1)
    infinite = (counts.control_carriers == 0) & (odds_ratio < 1)
    odds_ratio[zero] = lower[zero] = 0
    odds_ratio[infinite] = upper[infinite] = np.inf
    return odds_ratio, lower, upper
