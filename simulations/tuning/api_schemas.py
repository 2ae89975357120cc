"""What the API's routes for tuning cycles take and give."""

from datetime import datetime
from typing import Self

from django.http import HttpRequest
from pydantic import ConfigDict, Field

from oo_admin.api.bodies import StrictBody
from oo_admin.api.jobs import JobQuery, JobState, job_fields
from oo_admin.api.search import SearchQuery
from simulations.records.result import Interval
from simulations.runs.world_bodies import WorldBody
from simulations.tuning.cycle.config import CycleConfig
from simulations.tuning.models import Standing, Tuning
from simulations.tuning.requests import MAX_REASON, Order, ProposerName, freeze, new_seed
from simulations.tuning.selectors import obstacle


class NewTuning(WorldBody):
    model_config = ConfigDict(json_schema_extra={"example": {"policy": "egreedy-v1"}})

    policy: str
    proposer: ProposerName = Field(default="search", description="The operator sets up `llm` and `command`.")
    edit_budget: int = CycleConfig.model_fields["edit_budget"].default
    report_only: bool = Field(default=False, description="Show what would pass, and stage nothing.")
    n_users: int | None = Field(default=None, description="In each of the three sets.")
    n_samples: int | None = Field(default=None, description="The rollouts of each episode.")
    n_rounds: int = CycleConfig.model_fields["n_rounds"].default
    seed: int | None = Field(default=None, description="New by default, so that the gate meets new users.")

    def order(self) -> Order:
        """Raises `InvalidInput`."""
        return freeze(self.policy, {"seed": new_seed()} | self.given(without={"policy"}))


class Adoption(StrictBody):
    name: str = Field(default="", description="For the new version. Without one, it gets the next free name.")


class Rejection(StrictBody):
    reason: str = Field(default="", max_length=MAX_REASON)


class TuningState(JobState):
    policy: str
    scenario: str
    seed: int
    proposer: str = Field(description="`search`, or the model's name.")
    report_only: bool
    standing: Standing | None = Field(description="What became of it, once it is done.")
    sentence: str | None
    gain: float | None = Field(description="Of the edits that passed, in reward per tip on fresh users.")
    gain_interval: Interval | None
    obstacle: str | None = Field(description="Why a staged proposal can no longer be adopted.")
    adopted_as: str | None
    decided_by: str | None
    decided_at: datetime | None
    reason: str = Field(description="Why it was rejected.")

    @classmethod
    def of(cls, tuning: Tuning, request: HttpRequest) -> Self:
        return cls(
            **job_fields(tuning.job, request, tuning.get_absolute_url()),
            policy=tuning.version.name,
            scenario=tuning.scenario_name,
            seed=tuning.config.seed,
            proposer=tuning.model.label if tuning.model else "search",
            report_only=tuning.config.report_only,
            standing=tuning.standing or None,
            sentence=tuning.sentence or None,
            gain=tuning.gain,
            gain_interval=None if tuning.gain is None else (tuning.gain_low, tuning.gain_high),
            obstacle=obstacle(tuning) if tuning.standing == Standing.STAGED else None,
            adopted_as=tuning.adopted_as.name if tuning.adopted_as else None,
            decided_by=tuning.decided_by.username if tuning.decided_by else None,
            decided_at=tuning.decided_at,
            reason=tuning.reason,
        )


class TuningQuery(JobQuery, SearchQuery):
    standing: Standing | None = None
