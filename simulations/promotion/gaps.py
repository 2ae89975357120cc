"""The gap between a candidate and the active policy, from comparisons that may run either way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from simulations.nightly.findings import Reading
from simulations.records.result import Comparison, Difference, Interval, Measured, Outcome, standing_of
from simulations.stats.comparison import outcome_of
from simulations.trials.records import TrialResult

_OPPOSITE = {Outcome.BETTER: Outcome.WORSE, Outcome.WORSE: Outcome.BETTER}


@dataclass(frozen=True)
class Pair:
    """The fingerprints of two policies' settings."""

    candidate: str
    active: str

    def is_among(self, fingerprints: Sequence[str]) -> bool:
        return self.candidate in fingerprints and self.active in fingerprints


@dataclass(frozen=True)
class Gap:
    outcome: Outcome  # in reward alone
    difference: float | None
    interval: Interval | None
    retention: Difference | None = None

    @classmethod
    def of(cls, measured: Comparison | Reading | TrialResult) -> Self:
        retention = None if isinstance(measured, TrialResult) else measured.retention
        return cls(measured.outcome or Outcome.INVALID, measured.difference, measured.interval, retention)

    def __neg__(self) -> "Gap":
        return Gap(
            _OPPOSITE.get(self.outcome, self.outcome),
            None if self.difference is None else -self.difference,
            _negated(self.interval),
            _opposite(self.retention),
        )

    def beyond(self, other: "Gap") -> "Gap | None":
        """Two challengers of one baseline, if their intervals, which hold together, do not overlap."""
        if self.difference is None or other.difference is None or not self.interval or not other.interval:
            return None
        interval, ours = _between(self.interval, other.interval), self.retention
        retention = _less(ours, other.retention)
        gap = Gap(outcome_of(interval, 0), self.difference - other.difference, interval, retention)
        # These intervals are wide, and could hide a loss of users that the run itself has found.
        counts_for = gap.outcome is Outcome.BETTER and not (ours and ours.is_loss)
        return gap if gap.is_contrary or counts_for else None

    @property
    def standing(self) -> Outcome:
        return standing_of(self.outcome, self.retention)

    @property
    def is_contrary(self) -> bool:
        return self.standing in (Outcome.WORSE, Outcome.LOSES_USERS)

    @property
    def fields(self) -> dict[str, Any]:
        return vars(self) | {"outcome": self.standing, "contrary": self.is_contrary}


def _opposite(kept: Measured | None) -> Difference | None:
    if kept is None:
        return None
    return Difference(mean=-kept.mean, interval=_negated(kept.interval), stay=_opposite(_stay(kept)))


def _stay(kept: Measured) -> Measured | None:
    return kept.stay if isinstance(kept, Difference) else None


def _less(ours: Measured | None, theirs: Measured | None) -> Difference | None:
    if not (ours and theirs and ours.interval and theirs.interval):
        return None
    interval = _between(ours.interval, theirs.interval)
    return Difference(mean=ours.mean - theirs.mean, interval=interval, stay=_less(_stay(ours), _stay(theirs)))


def _negated(interval: Interval | None) -> Interval | None:
    return interval and (-interval[1], -interval[0])


def _between(ours: Interval, theirs: Interval) -> Interval:
    return ours[0] - theirs[1], ours[1] - theirs[0]


def gap_between(pair: Pair, baseline: str, challengers: Sequence[tuple[str, Gap]]) -> Gap | None:
    """Policies are given by fingerprint. Of several copies, the worst for the candidate counts."""
    ours, theirs = (
        [gap for each, gap in challengers if each == one] for one in (pair.candidate, pair.active)
    )
    if baseline == pair.active:
        gaps = ours
    elif baseline == pair.candidate:
        gaps = [-gap for gap in theirs]
    else:
        gaps = [gap for one in ours for other in theirs if (gap := one.beyond(other))]
    return min(gaps, key=lambda gap: (not gap.is_contrary, gap.difference or 0), default=None)
