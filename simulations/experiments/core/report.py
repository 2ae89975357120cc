"""What a round concluded. Lifts are against the control, in the outcome's units; intervals are 90%."""

from collections.abc import Iterable
from typing import Literal

from oo_admin.figures import in_full
from oo_admin.record import Record
from simulations.experiments.core.plan import Plan, PlannedSegment
from simulations.experiments.model.calibration import Coverage

CREDIBLE_STABILITY = 0.80
_CLEAR_SHARE = 0.80

Confidence = Literal["high", "medium", "low"]
MoreVisitors = Literal["yes", "maybe", "no"]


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


class NotYet(Record):
    """Why a treatment has not graduated in a segment."""

    blocked_by: tuple[str, ...]  # "assignment", "observed" or the rule's fields; the most telling first
    reason: str  # the first, in words
    more_visitors: MoreVisitors  # whether they would help
    outlook: str  # that, in words

    def __str__(self) -> str:
        return f"{self.reason} {self.outlook}"


class Lift(Record):
    treatment: str
    total: Figure  # the model's
    from_chance: Figure  # the part that comes from more visitors having any outcome
    from_size: Figure  # the part that comes from larger outcomes
    p_positive: float
    p_above: float  # that the lift is above the graduation rule's `min_lift`
    expected_loss: float  # of giving this treatment rather than the best one, the control included
    streak: int = 0  # in a segment: for how many rounds running it has met the graduation rule
    observed: Figure | None = None  # None where there is nothing to compare
    supported: bool | None = None  # whether the observed lift allows a graduation; None if never checked
    not_yet: NotYet | None = None  # in a segment

    @property
    def model(self) -> Figure:
        return self.total

    @property
    def disagrees(self) -> bool:
        """The intervals must be apart, and the model's value outside even twice the observed one.

        In a small segment the model borrows from the others, so chance alone often parts the intervals.
        """
        seen, model = self.observed, self.model
        if seen is None or (seen.low <= model.high and model.low <= seen.high):
            return False
        return not 2 * seen.low - seen.value <= model.value <= 2 * seen.high - seen.value


class Segment(PlannedSegment):
    share: float
    n_visitors: int
    stability: float
    best: str
    lifts: tuple[Lift, ...]

    @property
    def has_clear_leader(self) -> bool:
        """Stability cannot tell: where treatments tie, what other segments leave over is stable too."""
        return self.shares[self.best] >= _CLEAR_SHARE and not self.leader_trails

    @property
    def leader_trails(self) -> bool:
        return self.seen_behind(self.best)

    @property
    def leader(self) -> Lift | None:
        """The lift of the model's best treatment, unless that is the control."""
        return next((lift for lift in self.lifts if lift.treatment == self.best), None)

    def seen_behind(self, treatment: str) -> bool:
        """Whether the control or the model's best treatment was observed to do better than this one.

        The control is behind only a treatment whose observed interval is above zero.
        """
        seen = {lift.treatment: lift.observed for lift in self.lifts}
        if treatment not in seen:
            return any(figure and figure.low > 0 for figure in seen.values())
        own, best = seen[treatment], seen.get(self.best)
        return own is not None and own.value < max(0, best.value if best else 0)

    @property
    def credible(self) -> bool:
        return self.stability >= CREDIBLE_STABILITY


class GraduationCandidate(Record):
    treatment: str
    rule: str
    share: float
    stability: float
    lift: Figure  # the model's
    expected_loss: float
    p_positive: float
    p_above: float
    sustained_rounds: int
    observed: Figure | None = None


class Outlier(Record):
    visitor_id: str
    round: int  # from 1
    treatment: str
    value: float

    def __str__(self) -> str:
        return f"visitor {self.visitor_id} in round {self.round}, with {in_full(self.value)}"


class Outliers(Record):
    """Extreme outcomes that sway the result. Every other figure of the report includes them."""

    count: int
    rows: tuple[Outlier, ...]  # the most extreme
    lifts_without: dict[str, Figure | None]  # by treatment: the observed lift over all other visitors
    suggested_cap: float  # the largest of the other outcomes, by size, rounded up to two digits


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
    covariates: tuple[str, ...] | None = None  # those that the model used; None if never recorded
    doubts: tuple[str, ...] = ()  # signs that visitors were not assigned as stated; then nothing graduates
    outliers: Outliers | None = None
    outcome_cap: float | None = None

    @property
    def is_checked(self) -> bool:
        """Reports stored by the first release have no observed lifts."""
        return all(lift.supported is not None for lift in self.lifts)

    @property
    def disagrees(self) -> bool:
        in_segments = (lift for segment in self.segments for lift in segment.lifts)
        return any(lift.disagrees for lift in (*self.lifts, *in_segments))

    @property
    def waiting(self) -> list[tuple[Segment, Lift]]:
        """Each treatment that is no candidate, in the segment where it comes nearest; the nearest first."""
        ready = {each.treatment for each in self.candidates}
        places = [(segment, lift) for segment in self.segments for lift in segment.lifts if lift.not_yet]
        nearest: dict[str, tuple[Segment, Lift]] = {}
        for segment, lift in sorted(places, key=lambda place: _promise(*place), reverse=True):
            if lift.treatment not in ready:
                nearest.setdefault(lift.treatment, (segment, lift))
        return list(nearest.values())


def _promise(segment: Segment, lift: Lift) -> tuple[bool, int, float]:
    gain = segment.share * (lift.observed or lift.total).value
    return bool(lift.supported), lift.streak, gain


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
            observed=lift.observed,
        )
        for segment in segments
        for lift in segment.lifts
        if lift.supported and lift.streak >= sustained_rounds
    ]
    return tuple(sorted(found, key=lambda each: -each.share * each.lift.value))
