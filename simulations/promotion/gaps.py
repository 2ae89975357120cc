"""The gap between a candidate and the active policy, from comparisons that may run either way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from simulations.nightly.findings import Reading
from simulations.records.result import Comparison, Interval, Outcome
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
    outcome: Outcome
    difference: float | None
    interval: Interval | None

    @classmethod
    def of(cls, measured: Comparison | Reading | TrialResult) -> Self:
        return cls(measured.outcome or Outcome.INVALID, measured.difference, measured.interval)

    def __neg__(self) -> "Gap":
        return Gap(
            _OPPOSITE.get(self.outcome, self.outcome),
            None if self.difference is None else -self.difference,
            (-self.interval[1], -self.interval[0]) if self.interval else None,
        )

    def beyond(self, other: "Gap") -> "Gap | None":
        """Two challengers of one baseline, if their intervals, which hold together, do not overlap."""
        if self.difference is None or other.difference is None or not self.interval or not other.interval:
            return None
        low, high = self.interval[0] - other.interval[1], self.interval[1] - other.interval[0]
        if low <= 0 <= high:
            return None
        return Gap(
            Outcome.BETTER if low > 0 else Outcome.WORSE, self.difference - other.difference, (low, high)
        )

    @property
    def fields(self) -> dict[str, Any]:
        return vars(self) | {"contrary": self.outcome is Outcome.WORSE}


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
    return min(gaps, key=lambda gap: (gap.outcome is not Outcome.WORSE, gap.difference or 0), default=None)
