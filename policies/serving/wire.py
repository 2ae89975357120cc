"""The bodies of score, reward and stats. Declared features are checked later, against a policy."""

from collections import Counter
from datetime import datetime
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, BaseModel, Field, field_validator

from oo_admin.errors import InvalidInput
from oo_admin.text import no_nul
from policies.algorithms.rewards import MAX_DWELL_MS, Action, Reward, RewardTable
from policies.serving.inputs import HOUR, WEEKDAY, Inputs, Misfit, present

MAX_CANDIDATES = 1000
MAX_ID_LENGTH = 255

Id = Annotated[str, Field(min_length=1, max_length=MAX_ID_LENGTH), AfterValidator(no_nul)]
Hour = Annotated[int, Field(ge=0, le=23)]
Weekday = Annotated[int, Field(ge=0, le=6)]


class _Features(BaseModel, extra="allow"):
    def sent(self) -> dict[str, Any]:
        """A null counts as left out."""
        return present(self.__dict__ | (self.__pydantic_extra__ or {}))


class TaskFeatures(_Features):
    is_overdue: bool | None = None
    task_age_days: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    priority: int | None = Field(default=None, ge=1, le=4)
    hour_of_day: Hour | None = None


class Candidate(BaseModel, extra="allow"):
    id: Id
    features: TaskFeatures = Field(default_factory=TaskFeatures)


class Context(_Features):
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

    def inputs(self) -> Inputs:
        """Without an hour in the context, it is the candidates', if they agree."""
        context = self.context.sent() if self.context else {}
        tasks = {each.id: each.features.sent() for each in self.candidates}
        hours = {task.pop(HOUR) for task in tasks.values() if HOUR in task}
        if len(hours) == 1:
            context.setdefault(HOUR, hours.pop())
        return Inputs(context, tasks)

    def refusal(self, misfits: list[Misfit]) -> InvalidInput:
        problems = {}
        for each in misfits:
            place = "context" if each.position is None else f"candidates.{each.position}.features"
            problems[f"{place}.{each.name}"] = each.reason
            if each.name == HOUR and any(one.features.hour_of_day is not None for one in self.candidates):
                problems[f"{place}.{HOUR}"] = "Required, since the candidates' hours differ."
        return InvalidInput(problems)


class RewardRequest(BaseModel):
    user_id: Id
    tip_id: Id
    decision_id: int | None = Field(default=None, ge=1, lt=2**63)
    reward: Annotated[Reward, Field(strict=True)] | None = None
    action: Literal["dismiss", "snooze", "done"] | None = None
    dwell_ms: int | None = Field(default=None, ge=0, le=MAX_DWELL_MS)
    day_of_week: Weekday | None = None
    features: TaskFeatures | None = None
    # Any type, because clients could send it before it was read.
    context: Any = None

    def inputs(self) -> Inputs:
        """The hour and the weekday have places of their own, and are not taken from `context`."""
        task = self.features.sent() if self.features else {}
        others = self.context if isinstance(self.context, dict) else {}
        context = others | {HOUR: task.pop(HOUR, None), WEEKDAY: self.day_of_week}
        return Inputs(present(context), {self.tip_id: task})

    def field_of(self, misfit: Misfit) -> str:
        if misfit.position is not None or misfit.name == HOUR:
            return f"features.{misfit.name}"
        return WEEKDAY if misfit.name == WEEKDAY else f"context.{misfit.name}"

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
    skipped: int | None = _left_out_if_none()
    fallback_for: str | None = _left_out_if_none()
    failure: str | None = _left_out_if_none()
