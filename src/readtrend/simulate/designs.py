"""Studies whose arms differ in the ways that real ones do."""

from dataclasses import replace

from readtrend.simulate.scenario import Arm, Scenario

SHALLOW = Arm(depth=4, error=0.003)
DEEP = Arm(depth=30, error=0.001)
UNEQUAL = Scenario(SHALLOW, DEEP)

_NOISY = Arm(
    depth=6,
    error=0.002,
    balance=0.42,
    site_error_spread=1.0,
    person_error_spread=0.7,
    hot_spots=0.05,
    site_depth_spread=0.6,
    uncovered=0.03,
    overdispersion=0.7,
    contaminated=0.1,
)


def _both(**settings: float) -> Scenario:
    """Shallow cases and deep controls, with the same settings for both."""
    return Scenario(replace(SHALLOW, **settings), replace(DEEP, **settings))  # type: ignore[arg-type]


DESIGNS = {
    "alike": Scenario(DEEP, DEEP),
    "errors": Scenario(
        replace(SHALLOW, depth=8, site_error_spread=1.0, person_error_spread=1.0, hot_spots=0.1),
        replace(DEEP, site_error_spread=1.0),
    ),
    "balance": Scenario(replace(SHALLOW, balance=0.38), replace(DEEP, balance=0.47)),
    "depth": _both(site_depth_spread=1.0, uncovered=0.1),
    "discovered": replace(
        _both(site_error_spread=1.0), discovered=True, false_sites=5, frequency=(0.0002, 0.03)
    ),
    "few carriers": replace(UNEQUAL, sites=(2, 8), frequency=(0.0002, 0.002)),
    "small cohort": replace(_both(people=40), frequency=(0.001, 0.02)),
    "1 to 10": Scenario(replace(SHALLOW, people=100), replace(DEEP, people=1000)),
    "1 to 10, deep cases": Scenario(replace(DEEP, people=100), replace(SHALLOW, people=1000)),
    "ancestry": Scenario(replace(SHALLOW, migrants=0.7), replace(DEEP, migrants=0.2)),
    "admixture": Scenario(
        replace(SHALLOW, migrants=0.8), replace(DEEP, migrants=0.2), admixed=True
    ),
    "linked": replace(UNEQUAL, linked=0.6, rare_reference=0.2),
    "chromosome X": Scenario(
        replace(SHALLOW, males=0.8), replace(DEEP, males=0.3), chromosome_x=True
    ),
    "overdispersed": replace(_both(overdispersion=1.5), site_balance_spread=0.05, discovered=True),
    "contaminated": Scenario(replace(SHALLOW, contaminated=0.3), DEEP),
    "everything": Scenario(
        replace(_NOISY, people=250, migrants=0.6),
        replace(
            _NOISY,
            people=750,
            migrants=0.3,
            depth=30,
            error=0.0007,
            balance=0.48,
            hot_spots=0.01,
            contaminated=0,
        ),
        frequency=(0.0002, 0.02),
        false_sites=1,
        discovered=True,
        linked=0.2,
        rare_reference=0.05,
        site_balance_spread=0.03,
    ),
}
