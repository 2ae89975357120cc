"""What a round concluded. Lifts are against the control, in the outcome's units; intervals are 90%."""

from collections.abc import Iterable
from typing import Literal

from oo_admin.record import Record
from simulations.experiments.core.plan import Plan, PlannedSegment
from simulations.experiments.model.calibration import Coverage

CREDIBLE_STABILITY = 0.80
_CLEAR_SHARE = 0.80

Confidence = Literal["high", "medium", "low"]


class Figure(Record):
    value: float
    low: float
    high: float


class CellResult(Record):
    """What was observed in this round, with no model."""

    cell: str
    n_visitors: int
    mean: float
    interval: tuple[float, float] | None  # None if the outcomes do not vary
    positive_share: float
    lift: Figure | None  # against the Control cell


class Lift(Record):
    treatment: str
    total: Figure
    from_chance: Figure  # the part that comes from more visitors having any outcome
    from_size: Figure  # the part that comes from larger outcomes
    p_positive: float
    p_above: float  # that the lift is above the graduation rule's `min_lift`
    expected_loss: float  # of giving this treatment rather than the best one, the control included
    streak: int = 0  # in a segment: for how many rounds running it has met the graduation rule


class Segment(PlannedSegment):
    share: float
    n_visitors: int
    stability: float
    best: str
    lifts: tuple[Lift, ...]

    @property
    def has_clear_leader(self) -> bool:
        """Stability cannot tell: where treatments tie, what other segments leave over is stable too."""
        return self.shares[self.best] >= _CLEAR_SHARE

    @property
    def credible(self) -> bool:
        return self.stability >= CREDIBLE_STABILITY


class GraduationCandidate(Record):
    treatment: str
    rule: str
    share: float
    stability: float
    lift: Figure
    expected_loss: float
    p_positive: float
    p_above: float
    sustained_rounds: int


class TruthComparison(Record):
    rmse: float  # of visitors' lifts
    constant_rmse: float  # the same, had each treatment been given its true mean lift for everyone
    coverage: float  # of their intervals
    best_share: float  # of visitors whose segment's best treatment is truly their best
    oracle_gap: float  # outcome per visitor that this loses against giving each their own best
    gain_over_uniform: float  # outcome per visitor under the next plan, less that under equal shares
    counts: Coverage  # before any calibration: what one is made from


class RoundReport(Record):
    round_index: int
    n_visitors: int
    total_visitors: int
    plan: Plan  # that this round ran under
    cells: tuple[CellResult, ...]
    served: dict[str, int]  # this round's visitors, by treatment
    lifts: tuple[Lift, ...]  # over all visitors so far
    segments: tuple[Segment, ...]
    candidates: tuple[GraduationCandidate, ...]
    dropped: tuple[str, ...]  # from the next round's Explore cell
    confidence: Confidence
    summary: str
    calibrated: bool
    warnings: tuple[str, ...]
    truth: TruthComparison | None
    evidence: float  # that effects differ between visitors; it sizes the next round's effect forest


def candidates_in(segments: Iterable[Segment], sustained_rounds: int) -> tuple[GraduationCandidate, ...]:
    """The one that would gain most over all visitors comes first."""
    found = [
        GraduationCandidate(
            treatment=lift.treatment,
            rule=segment.rule,
            share=segment.share,
            stability=segment.stability,
            lift=lift.total,
            expected_loss=lift.expected_loss,
            p_positive=lift.p_positive,
            p_above=lift.p_above,
            sustained_rounds=lift.streak,
        )
        for segment in segments
        for lift in segment.lifts
        if lift.streak >= sustained_rounds
    ]
    return tuple(sorted(found, key=lambda each: -each.share * each.lift.value))
