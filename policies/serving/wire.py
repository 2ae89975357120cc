"""The bodies of score, reward and stats. Unknown fields are ignored, but a score's reach a remote policy."""

from collections import Counter
from datetime import datetime
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, BaseModel, Field, field_validator

from oo_admin.errors import InvalidInput
from oo_admin.text import no_nul
from policies.algorithms.rewards import MAX_DWELL_MS, Action, Reward, RewardTable

MAX_CANDIDATES = 1000
MAX_ID_LENGTH = 255

Id = Annotated[str, Field(min_length=1, max_length=MAX_ID_LENGTH), AfterValidator(no_nul)]
Hour = Annotated[int, Field(ge=0, le=23)]
Weekday = Annotated[int, Field(ge=0, le=6)]


class Task(BaseModel):
    is_overdue: bool
    task_age_days: float = Field(ge=0, allow_inf_nan=False)
    priority: int = Field(ge=1, le=4)

    def facts(self) -> dict[str, Any]:
        """What the log keeps of it."""
        return {"is_overdue": self.is_overdue, "task_age_days": self.task_age_days, "priority": self.priority}


class RewardFeatures(Task):
    """The tip and the moment that a reward was given for."""

    hour_of_day: Hour
    day_of_week: Weekday | None


class TaskFeatures(Task, extra="allow"):
    hour_of_day: Hour | None = None


class Candidate(BaseModel, extra="allow"):
    id: Id
    features: TaskFeatures


class Context(BaseModel, extra="allow"):
    hour_of_day: Hour | None = None
    day_of_week: Weekday | None = None


class ScoreRequest(BaseModel, extra="allow"):
    user_id: Id
    context: Context | None = None
    candidates: list[Candidate] = Field(min_length=1, max_length=MAX_CANDIDATES)

    @field_validator("candidates")
    @classmethod
    def _ids_differ(cls, candidates: list[Candidate]) -> list[Candidate]:
        ((commonest, times),) = Counter(each.id for each in candidates).most_common(1)
        if times > 1:
            raise ValueError(f"the id '{commonest}' is repeated")
        return candidates

    def hour(self) -> int:
        if self.context and self.context.hour_of_day is not None:
            return self.context.hour_of_day
        hours = {hour for each in self.candidates if (hour := each.features.hour_of_day) is not None}
        if len(hours) != 1:
            reason = "the candidates' hours differ" if hours else "no candidate has an hour_of_day"
            raise InvalidInput({"context.hour_of_day": f"Required, since {reason}."})
        return hours.pop()

    def weekday(self) -> int | None:
        return self.context.day_of_week if self.context else None


class RewardRequest(BaseModel):
    user_id: Id
    tip_id: Id
    decision_id: int | None = Field(default=None, ge=1, lt=2**63)
    reward: Annotated[Reward, Field(strict=True)] | None = None
    action: Literal["dismiss", "snooze", "done"] | None = None
    dwell_ms: int | None = Field(default=None, ge=0, le=MAX_DWELL_MS)
    day_of_week: Weekday | None = None
    features: TaskFeatures | None = None

    def value(self) -> float:
        """The number if one was sent, or else what the reward table gives the reaction."""
        if self.reward is not None:
            return self.reward
        if self.action is None:
            raise InvalidInput({"reward": "Send a reward, or an action with its dwell_ms."})
        if self.action == "done" and self.dwell_ms is None:
            raise InvalidInput({"dwell_ms": "Required, since the reward for done depends on it."})
        table = RewardTable()
        (band,) = table.bands(np.array([Action[self.action.upper()]]), np.array([self.dwell_ms or 0]))
        return float(table.values[band])


def _left_out_if_none() -> Any:
    return Field(default=None, exclude_if=lambda value: value is None)


class Scored(BaseModel):
    tip_id: str
    score: float
    policy: str
    propensity: float | None = _left_out_if_none()
    decision_id: int
    fallback_for: str | None = _left_out_if_none()
    failure: str | None = _left_out_if_none()


class Rewarded(BaseModel):
    ok: bool = True
    policy: str
    decision_id: int | None
    repeated: bool
    delivery: str | None = _left_out_if_none()
    failure: str | None = _left_out_if_none()


class Stats(BaseModel):
    pulls: int
    cumulative_reward: float
    estimated_mean: float
    last_updated: datetime | None
    theta: list[float]
    policy: str
    fallback_for: str | None = _left_out_if_none()
    failure: str | None = _left_out_if_none()
