"""What the API's routes for runs take and give."""

from datetime import datetime
from typing import Self

from django.http import HttpRequest
from pydantic import BaseModel, Field

from oo_admin.api.bodies import StrictBody
from oo_admin.api.conventions import NextPage, QueryParameters
from oo_admin.api.jobs import JobQuery, JobState, job_fields
from simulations.records.config import JudgeMode, RunConfig
from simulations.records.result import Outcome
from simulations.runs.explorer.feature_filters import PREFIX
from simulations.runs.models import Run
from simulations.runs.notes import MAX_NOTES
from simulations.runs.result_fields import config_document


class Config(BaseModel):
    """As in the result file."""

    n_users: int
    n_rounds: int
    history_rounds: int
    tasks_per_round: int
    seed: int
    min_effect: float
    policies: list[str]
    scenario: str
    use_llm: bool
    judge: JudgeMode
    wave_rounds: int | None
    engine_version: int

    @classmethod
    def of(cls, config: RunConfig) -> Self:
        return cls(**config_document(config))


class RunState(JobState):
    name: str
    outcome: Outcome | None = Field(description="The outcome that the verdict's sentence leads with.")
    sentence: str | None = Field(description="The verdict, once the run is done.")
    audience: str = Field(description="Whom the verdict is about, and over how many tips.")
    caveats: list[str] = Field(description="Reasons to doubt the verdict, as sentences.")
    config: Config
    notes: str
    tags: list[str]
    pinned: bool
    events_pruned_at: datetime | None

    @classmethod
    def of(cls, run: Run, request: HttpRequest) -> Self:
        return cls(
            **job_fields(run.job, request, run.get_absolute_url()),
            name=run.name,
            outcome=run.outcome or None,
            sentence=run.full_sentence or None,
            audience=run.audience,
            caveats=list(run.caveats),
            config=Config.of(run.config),
            notes=run.notes,
            tags=run.tags.split(),
            pinned=run.pinned,
            events_pruned_at=run.events_pruned_at,
        )


class RunChanges(StrictBody):
    """What is left out stays as it is."""

    notes: str | None = Field(default=None, max_length=MAX_NOTES)
    tags: list[str] | None = Field(default=None, description="They replace the run's.")
    pinned: bool | None = Field(
        default=None, description="A pinned run is not deleted, nor its events pruned."
    )


class Repetition(StrictBody):
    new_seed: bool = False
    n_users: int | None = Field(default=None, description="By default as many as before.")


class RunQuery(JobQuery):
    q: str | None = Field(default=None, description="Words to search for, as in the console's list.")
    outcome: Outcome | None = None
    scenario: str | None = None
    policy: str | None = None
    pinned: bool | None = None


class ResultQuery(QueryParameters):
    events: bool = Field(default=True, description="False leaves `events` out.")


class EventFilters(QueryParameters):
    prefixes = (PREFIX,)

    policy: str | None = None
    persona: str | None = None
    user: str | None = Field(default=None, description="A `user_id`, such as `u17`.")
    round: int | None = Field(default=None, ge=0)
    action: str | None = Field(default=None, description="`done`, `snooze`, `dismiss` or `failed`.")


class EventQuery(EventFilters):
    limit: int = Field(default=100, ge=1, le=10_000)
    after: int | None = Field(default=None, ge=0, description="The cursor that `next` carries.")


class Event(BaseModel):
    """As in the result file. What a failure left unknown is null."""

    round: int
    user_id: str
    persona: str
    policy: str
    tip_id: str | None
    tip_content: str | None
    priority: int | None = None
    is_overdue: bool | None = None
    task_age_days: float | None = None
    action: str | None
    dwell_ms: int | None
    reward: float | None
    propensity: float | None
    hour: int
    day_of_week: int
    features: dict[str, bool | float | str | None] = Field(
        default={}, exclude_if=lambda values: not values, description="Those that the scenario declares."
    )


class EventPage(BaseModel):
    items: list[Event]
    count: int | None = Field(description="Over all pages. Null where only reading every event would tell.")
    next: NextPage
