"""Learn who the people are from their reads, and decide whom to leave out."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from readtrend.arrays import Bools, Floats, Ints
from readtrend.errors import InputError
from readtrend.people.ancestry import Ancestry, components, fit_ancestry, one_population
from readtrend.people.contamination import estimate_contamination
from readtrend.people.kinship import Pairs, chance_correlation, related_pairs
from readtrend.people.markers import Markers, Sites, choose_markers, minor_share
from readtrend.people.overlap import arms_are_apart, without_counterpart
from readtrend.people.residuals import residuals_of
from readtrend.people.unrelated import largest_unrelated_set

FEWEST_PEOPLE, FEWEST_MARKERS = 10, 20
COMMON, PLENTY, RAREST, FEWEST_ALLELES = 0.02, 5000, 0.01, 5
"""Rarer sites sharpen the components, but among few sites their carriers would stand out."""
MARKERS_FOR_ONE_PERSON, MARKERS_FOR_FINE_ANCESTRY = 200, 2000
CHECKS = "ancestry", "relatives", "contamination"
OUT_OF_REACH = {"duplicates": 0.4, "relatives": 0.2, "relatives of the second degree": 0.1}
"""Some of each are missed if a pair needs this kinship to stand out."""


@dataclass(frozen=True)
class Policy:
    """What is done about the findings."""

    components: int | None = None
    """None lets the data choose. With 0, nobody is left out for their ancestry either."""
    drop_relatives: bool = True
    max_contamination: float = 0.1


@dataclass
class Survey:
    """The findings. Arrays have an entry for each person."""

    excluded: NDArray[np.object_]
    """Why a person is left out, or ""."""
    components: Floats
    """People by components of ancestry."""
    contamination: Floats
    inbreeding: Floats
    n_markers: int
    pairs: Pairs = field(default_factory=Pairs.none)
    finds_duplicates: bool = False
    unchecked: dict[str, str] = field(default_factory=dict)
    """Why each of `CHECKS` fell short, if it did."""

    @property
    def kept(self) -> Bools:
        return np.asarray(self.excluded == "")

    def too_few(self) -> str:
        return f"{self.n_markers:,} common, unlinked sites in {len(self.kept):,} people are too few"

    def leave_out(self, people: Bools, reason: str) -> None:
        self.excluded[people & self.kept] = reason


def survey(sites: Sites, batch: Ints, case: Bools, control: Bools, policy: Policy) -> Survey:
    """A person may be neither `case` nor `control`. The same input gives the same findings."""
    n = len(batch)
    rarest = RAREST if (minor_share(sites.totals) >= COMMON).sum() >= PLENTY else COMMON
    markers = choose_markers(sites, ~sites.on_x, batch, max(rarest, FEWEST_ALLELES / (2 * n)))
    unknown = np.full(n, np.nan)
    found = Survey(
        np.full(n, "", object), np.zeros((n, 0)), unknown, unknown, len(markers.frequency)
    )
    if n < FEWEST_PEOPLE or found.n_markers < FEWEST_MARKERS:
        found.unchecked = dict.fromkeys(CHECKS, found.too_few())
        return found

    # Families would make components of their own, so plain relatives are set aside first.
    start = one_population(markers)
    plain = related_pairs(markers, residuals_of(markers, start), start.independent)
    model = fit_ancestry(markers, start, _to_learn_from(plain, found.kept, case, markers))
    _check_contamination(found, markers, model, policy)
    _check_relatives(found, markers, model, case, control, policy)
    _refuse_emptied(found, case, "case")
    _refuse_emptied(found, control, "control")
    if policy.components != 0:
        final = _to_learn_from(found.pairs, found.kept, case, markers)
        if policy.components or (final != model.unrelated).any():
            # One more than is asked for, in case one of them is technical.
            model = fit_ancestry(markers, model, final, (policy.components or -1) + 1)
        _check_ancestry(found, markers, model, case, control, policy)
    return found


def _to_learn_from(pairs: Pairs, among: Bools, case: Bools, markers: Markers) -> Bools:
    unrelated = largest_unrelated_set(pairs, among, case, markers.depth)
    return unrelated if unrelated.sum() >= FEWEST_PEOPLE / 2 else np.ones_like(among)


def _check_contamination(found: Survey, markers: Markers, model: Ancestry, policy: Policy) -> None:
    if model.independent < MARKERS_FOR_ONE_PERSON:
        found.unchecked["contamination"] = found.too_few()
        return
    share = estimate_contamination(markers.calls, model)
    found.contamination = np.where(model.reliability > 0, share.quantile(0.5), np.nan)
    found.leave_out(share.above(policy.max_contamination), "contaminated")


def _check_relatives(
    found: Survey, markers: Markers, model: Ancestry, case: Bools, control: Bools, policy: Policy
) -> None:
    residuals = residuals_of(markers, model)
    found.pairs = related_pairs(markers, residuals, model.independent)
    if model.independent >= MARKERS_FOR_ONE_PERSON:
        found.inbreeding = residuals.inbreeding
    shallow = np.quantile(model.reliability, 0.25)
    reach = chance_correlation(model.independent, len(case)) / (2 * shallow + 1e-9)
    found.finds_duplicates = bool(reach < 0.5)
    if missed := [name for name, kinship in OUT_OF_REACH.items() if reach > kinship]:
        found.unchecked["relatives"] = f"{found.too_few()} to be sure of finding {missed[0]}"
    if not policy.drop_relatives:
        return

    same = found.pairs.duplicates()
    found.leave_out(
        (case & _paired_with(same, control)) | (control & _paired_with(same, case)),
        "same person in both arms",
    )
    kept = largest_unrelated_set(found.pairs, found.kept, case, markers.depth)
    found.leave_out(~kept & _paired_with(same, kept), "duplicate of somebody who is kept")
    found.leave_out(~kept, "relative of somebody who is kept")


def _check_ancestry(
    found: Survey, markers: Markers, model: Ancestry, case: Bools, control: Bools, policy: Policy
) -> None:
    scores, real = components(markers, model)
    found.components = scores[:, : policy.components]
    if model.independent < MARKERS_FOR_FINE_ANCESTRY:
        found.unchecked["ancestry"] = f"{found.too_few()} to see fine differences"
    elif not model.settled:
        found.unchecked["ancestry"] = "the fit of the components did not converge"
    compared = found.kept & (case | control)
    if not (real.any() and case[compared].any() and control[compared].any()):
        return

    place, alone = (scores * np.sqrt(real))[:, real > 0], np.zeros_like(compared)
    noise = 1 / (model.independent * model.reliability + 1e-9)
    alone[compared] = without_counterpart(place[compared], noise[compared], case[compared])
    found.leave_out(alone, "no counterpart in ancestry in the other arm")
    if arms_are_apart(place[compared & ~alone], case[compared & ~alone]):
        raise InputError(
            "The cases and the controls do not overlap in ancestry, so no test can tell disease "
            "from ancestry. Add controls of the cases' ancestry. To test them all the same, with "
            "many false hits, put `people: {ancestry: 0}` in the config."
        )


def _refuse_emptied(found: Survey, arm: Bools, name: str) -> None:
    if arm.any() and not found.kept[arm].any():
        reasons = ", ".join(f"{why}: {n:,}" for why, n in Counter(found.excluded[arm]).items())
        raise InputError(
            f"No {name} is left ({reasons}). Check the sample sheet. To test them all the same, "
            "put `people: {relatives: keep, max_contamination: 1}` in the config."
        )


def _paired_with(pairs: Pairs, people: Bools) -> Bools:
    paired = np.zeros_like(people)
    paired[pairs.person[people[pairs.other]]] = paired[pairs.other[people[pairs.person]]] = True
    return paired
