"""Experiments and their rounds, as the API shows them."""

from datetime import datetime
from typing import Any, Literal, Self
from uuid import UUID

from django.http import HttpRequest
from pydantic import BaseModel, Field

from oo_admin.api.jobs import JobState, job_fields
from simulations.experiments.advice import advise
from simulations.experiments.core.report import Confidence, GraduationCandidate, RoundReport
from simulations.experiments.models import Experiment


class ExperimentJob(JobState):
    """The latest work on an experiment. The next replaces it."""

    experiment: UUID
    rounds: list[int] = Field(description="Those that it may add. Empty if it only fits stored ones again.")

    @classmethod
    def of(cls, experiment: Experiment, request: HttpRequest) -> Self:
        assert experiment.job is not None
        first = experiment.job_first_round + 1
        return cls(
            **job_fields(experiment.job, request, experiment.get_absolute_url()),
            experiment=experiment.pk,
            rounds=list(range(first, first + experiment.job_most_rounds)),
        )


class ListedExperiment(BaseModel):
    id: UUID
    name: str
    source: Literal["simulated", "real"]
    metric: str
    treatments: list[str] = Field(description="The first is the control.")
    n_rounds: int = Field(description="Those that are stored.")
    n_visitors: int
    next_round: int | None = Field(description="Its number, or null once the schedule has ended.")
    confidence: Confidence | None
    calibration: UUID | None
    job: ExperimentJob | None
    created_by: str | None
    created_at: datetime
    url: str = Field(description="Its page.")

    @classmethod
    def of(cls, experiment: Experiment, request: HttpRequest, **more: object) -> Self:
        settings, n_rounds = experiment.settings, experiment.n_rounds
        stored = ("id", "name", "source", "n_rounds", "n_visitors", "created_at")
        return cls.model_validate(
            {
                **{name: getattr(experiment, name) for name in stored},
                "metric": settings.metric,
                "treatments": settings.treatments,
                "next_round": n_rounds + 1 if settings.schedule.has_round(n_rounds) else None,
                "confidence": experiment.confidence or None,
                "calibration": experiment.calibration_id,
                "job": experiment.job and ExperimentJob.of(experiment, request),
                "created_by": experiment.created_by and experiment.created_by.username,
                "url": request.build_absolute_uri(experiment.get_absolute_url()),
                **more,
            }
        )


class WholeExperiment(ListedExperiment):
    summary: str
    advice: str
    candidates: list[GraduationCandidate] = Field(description="Treatments that are ready for a segment.")
    next_cells: dict[str, float] = Field(description="The weights in the next round's plan.")
    settings: dict[str, Any]
    simulation: dict[str, Any] | None = Field(description="The policies, the scenario and the visit.")

    @classmethod
    def of(cls, experiment: Experiment, request: HttpRequest, **more: object) -> Self:
        state = experiment.state()
        return super().of(
            experiment,
            request,
            summary=state.summary,
            advice=advise(state, experiment.source),
            candidates=state.graduation_candidates(),
            next_cells=state.plan.cells,
            settings=experiment.settings.model_dump(mode="json"),
            simulation=experiment.frozen_simulation,
            **more,
        )


class StoredRound(BaseModel):
    number: int
    file_name: str | None
    stored_at: datetime
    report: RoundReport
