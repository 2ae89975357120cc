"""What the API's routes for sweeps take and give."""

from typing import Self
from uuid import UUID

from django.http import HttpRequest
from pydantic import BaseModel, ConfigDict, Field

from oo_admin.api.jobs import JobQuery, JobState, job_fields
from oo_admin.api.search import SearchQuery
from simulations.records.result import Outcome
from simulations.runs.world_bodies import RunSettingsBody
from simulations.sweeps.conclusion import conclude
from simulations.sweeps.models import Sweep
from simulations.sweeps.records import Point, SweepConfig, SweepResult
from simulations.sweeps.requests import freeze
from simulations.sweeps.tables import setting_rows


class NewSweep(RunSettingsBody):
    model_config = ConfigDict(
        json_schema_extra={"example": {"policy": "linucb-v1", "values": {"alpha": [0.1, 0.5, 1]}}}
    )

    policy: str
    values: dict[str, list[float]] = Field(description="For one or two of the policy's parameters.")
    baseline: str = Field(default="", description="Without one, it is the policy as it is.")
    seed: int | None = Field(default=None, description="By default 42, unless a policy was trained on that.")
    name: str = Field(default="", max_length=200)

    def frozen(self) -> SweepConfig:
        """Raises `InvalidInput`."""
        typed = {name: " ".join(map(repr, values)) for name, values in self.values.items()}
        fields = self.given(without={"policy", "values", "baseline", "name"})
        return freeze(self.policy, typed, self.baseline, **fields)


class SweepState(JobState):
    name: str
    policy: str
    values: dict[str, list[float]]
    baseline: str
    scenario: str
    n_users: int
    n_rounds: int
    history_rounds: int
    tasks_per_round: int
    seed: int
    min_effect: float
    best: dict[str, float] | None = Field(description="The setting that came first. It may have been lucky.")
    confirmation_id: UUID | None = Field(description="The run that tries that setting on fresh users.")
    outcome: Outcome | None = Field(description="That run's, once it is done.")

    @classmethod
    def of(cls, sweep: Sweep, request: HttpRequest) -> Self:
        config, best = sweep.config, sweep.result.best if sweep.result else None
        sizes = {"n_users", "n_rounds", "history_rounds", "tasks_per_round", "seed", "min_effect"}
        return cls(
            **job_fields(sweep.job, request, sweep.get_absolute_url()),
            **config.run.model_dump(include=sizes),
            name=sweep.name,
            policy=config.policy,
            values={axis.name: list(axis.values) for axis in config.axes},
            baseline=config.baseline,
            scenario=sweep.scenario_name,
            best=None if best is None else _by_parameter(config, config.values(best)),
            confirmation_id=sweep.confirmation_id,
            outcome=(sweep.confirmation.outcome or None) if sweep.confirmation else None,
        )


class SweepQuery(JobQuery, SearchQuery):
    outcome: Outcome | None = Field(default=None, description="That of the confirming run.")


class SweptSetting(Point):
    """One setting against the baseline, in reward per tip."""

    values: dict[str, float]
    is_best: bool
    is_baseline: bool


class SweepFindings(BaseModel):
    sentence: str
    advice: str
    outcome: Outcome | None = Field(
        description="That of the confirming run once it is done, or why no setting came first."
    )
    caveats: list[str]
    level: float = Field(description="That of each interval.")
    settings: list[SweptSetting] = Field(
        description="The largest difference first; then those that lose users, and then invalid ones."
    )

    @classmethod
    def of(cls, sweep: Sweep, result: SweepResult) -> Self:
        conclusion = conclude(sweep.config, result, sweep.confirmation)
        settings = [
            SweptSetting(
                **dict(row.point),
                values=_by_parameter(sweep.config, row.values),
                is_best=row.is_best,
                is_baseline=row.is_baseline,
            )
            for row in setting_rows(sweep.config, result)
        ]
        return cls(
            sentence=conclusion.sentence,
            advice=conclusion.advice,
            outcome=conclusion.outcome,
            caveats=list(conclusion.caveats),
            level=result.level,
            settings=settings,
        )


def _by_parameter(config: SweepConfig, values: list[float]) -> dict[str, float]:
    return {axis.name: value for axis, value in zip(config.axes, values, strict=True)}
