"""Where an experiment stands between rounds. It holds no visitor's data."""

from collections.abc import Mapping
from typing import Literal, Self

from oo_admin.errors import InvalidInput
from oo_admin.record import Record
from simulations.experiments.core.allocation import plan_round
from simulations.experiments.core.graduation import confidence
from simulations.experiments.core.plan import Plan
from simulations.experiments.core.report import (
    CREDIBLE_STABILITY,
    Confidence,
    GraduationCandidate,
    RoundReport,
    candidates_in,
)
from simulations.experiments.core.settings import Settings
from simulations.experiments.core.summary import summarise_unchecked


class ExperimentState(Record):
    format: Literal[1] = 1
    settings: Settings
    history: tuple[RoundReport, ...] = ()
    plan: Plan  # the next round's; after the last round, the final allocation

    @classmethod
    def start(cls, settings: Settings) -> Self:
        return cls(settings=settings, plan=plan_round(settings, 0))

    def with_cells(self, cells: Mapping[str, float]) -> Self:
        """The override lasts one round, because the step plans each round afresh."""
        plan = self.plan.with_cells(cells)
        plan.require_every_treatment()
        return self.model_copy(update={"plan": plan})

    @property
    def latest(self) -> RoundReport | None:
        return self.history[-1] if self.history else None

    @property
    def next_round_index(self) -> int:
        return len(self.history)

    @property
    def finished(self) -> bool:
        return not self.settings.schedule.has_round(self.next_round_index)

    def require_next_round(self) -> None:
        if self.finished:
            raise InvalidInput({"schedule": "Every round of the schedule has been run."})

    @property
    def summary(self) -> str:
        if self.latest is None:
            return "No round has been run yet."
        return self.latest.summary if self.latest.is_checked else summarise_unchecked(self.latest)

    @property
    def confidence(self) -> Confidence:
        return confidence(self.latest) if self.latest else "low"

    def graduation_candidates(self, sustained_rounds: int | None = None) -> list[GraduationCandidate]:
        if sustained_rounds is None:
            sustained_rounds = self.settings.graduation_rule.sustained_rounds
        if sustained_rounds < 1:
            raise InvalidInput({"sustained_rounds": "Must be at least 1."})
        return list(candidates_in(self.latest.segments, sustained_rounds)) if self.latest else []

    def has_graduation_candidate(self) -> bool:
        return bool(self.graduation_candidates())

    def has_credible_segments(self, stability_threshold: float = CREDIBLE_STABILITY) -> bool:
        segments = self.latest.segments if self.latest else ()
        return any(segment.stability >= stability_threshold for segment in segments)

    def dropped_treatments(self) -> list[str]:
        return list(self.latest.dropped) if self.latest else []
