"""For how long a treatment has met the rule in a segment, although segments move between rounds."""

from collections.abc import Mapping, Sequence

import numpy as np

from policies.algorithms.arrays import Bools, Ints
from simulations.experiments.core.columns import Column
from simulations.experiments.core.conditions import members
from simulations.experiments.core.report import Confidence, Lift, RoundReport, Segment
from simulations.experiments.core.settings import GraduationRule


class Streaks:
    """Each visitor's streak for each treatment, as of the previous round's segments."""

    def __init__(self, before: Sequence[Segment], covariates: Mapping[str, Column], n_visitors: int) -> None:
        self._by_treatment: dict[str, Ints] = {}
        for segment in before:
            inside = members(segment.conditions, covariates, n_visitors)
            for lift in segment.lifts:
                streaks = self._by_treatment.setdefault(lift.treatment, np.zeros(n_visitors, dtype=np.int64))
                streaks[inside] = lift.streak

    def continued(self, lift: Lift, segment: Bools, rule: GraduationRule) -> Lift:
        """A segment inherits the longest streak that more than half of its members have.

        So a part of a segment that passed goes on counting, and so do two that merge. A small segment that
        passed does not vouch for a large one.
        """
        if not rule.met_by(lift):
            return lift
        inherited = 0
        if lift.treatment in self._by_treatment:
            inherited = int(np.quantile(self._by_treatment[lift.treatment][segment], 0.5, method="lower"))
        return lift.model_copy(update={"streak": inherited + 1})


def confidence(report: RoundReport) -> Confidence:
    """A reason to doubt the model's results lowers it by one level."""
    if report.doubts or not report.is_checked or not any(segment.credible for segment in report.segments):
        return "low"
    if report.disagrees or report.outliers:
        return "medium" if report.candidates else "low"
    return "high" if report.candidates else "medium"
