"""Studies whose arms differ in the ways that real ones do."""

from dataclasses import replace
from typing import Any

from readtrend.simulate.scenario import Arm, Scenario

SHALLOW = Arm(people=300, depth=4, error=0.003)
DEEP = Arm(people=300, depth=30, error=0.001)
Changes = dict[str, Any]


def _study(cases: Changes, controls: Changes, **genes: Any) -> Scenario:
    """Shallow cases and deep controls, with some changes."""
    usual = Scenario(replace(SHALLOW, **cases), replace(DEEP, **controls), (4, 24), (0.0003, 0.03))
    return replace(usual, **genes)


def _both(arms: Changes, **genes: Any) -> Scenario:
    return _study(arms, arms, **genes)


_UNEVEN = {
    "site_error_spread": 1.0,
    "person_error_spread": 0.7,
    "site_depth_spread": 0.6,
    "uncovered": 0.03,
    "overdispersion": 0.7,
}

DESIGNS = {
    "errors": _study(
        {"depth": 8, "site_error_spread": 1.0, "person_error_spread": 1.0, "hot_spots": 0.1},
        {"site_error_spread": 1.0},
    ),
    "allele balance": _study({"balance": 0.38}, {"balance": 0.47}),
    "depth": _both({"site_depth_spread": 1.0, "uncovered": 0.1}),
    "discovered": _both({"site_error_spread": 1.0}, discovered=True, false_sites=2),
    "few carriers": _both({}, sites=(2, 8), frequency=(0.0003, 0.003)),
    "small cohort": _both({"people": 40}, frequency=(0.001, 0.2)),
    "1 to 10": _study({"people": 60}, {"people": 600}),
    "1 to 10, deep cases": _study({"people": 60, "depth": 30}, {"people": 600, "depth": 4}),
    "ancestry": _study({"migrants": 0.7}, {"migrants": 0.2}),
    "admixture": _study({"migrants": 0.8}, {"migrants": 0.2}, admixed=True),
    "linked": _both({}, linked=0.6, rare_reference=0.2),
    "chromosome X": _study({"males": 0.8}, {"males": 0.3}, chromosome_x=True),
    "overdispersed": _both({"overdispersion": 1.5}, site_balance_spread=0.05, discovered=True),
    "contaminated": _study({"contaminated": 0.3}, {}),
    "mismapped": _study({"depth": 30, "mismapped": 0.05}, {}),
    "mismapped, 25%": _study({"depth": 30, "mismapped": 0.05, "mismapped_reads": 0.25}, {}),
    "unnamed batch": _study(
        {"people": 600, "depth": 3, "error": 0.005, "site_error_spread": 1.0, "elsewhere": 0.5},
        {"people": 600},
    ),
    "everything": _study(
        _UNEVEN
        | {"people": 150, "depth": 6, "error": 0.002, "balance": 0.42, "hot_spots": 0.05}
        | {"contaminated": 0.1, "migrants": 0.6},
        _UNEVEN | {"people": 450, "balance": 0.48, "hot_spots": 0.01, "migrants": 0.3},
        false_sites=0.5,
        discovered=True,
        linked=0.2,
        rare_reference=0.05,
        site_balance_spread=0.03,
    ),
}
