"""What a policy service is sent, and what it must answer."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, JsonValue


@dataclass(frozen=True)
class Moment:
    hour: int
    weekday: int  # 0 is Monday


@dataclass(frozen=True)
class Tip:
    id: str
    content: str
    priority: int
    is_overdue: bool
    age_days: float


class ServiceAnswer(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False)


class ScoreAnswer(ServiceAnswer):
    tip_id: str
    score: float
    propensity: float | None = Field(default=None, gt=0, le=1)


class Receipt(ServiceAnswer):
    ok: bool


class StatsAnswer(ServiceAnswer):
    pulls: int
    cumulative_reward: float
    estimated_mean: float | None = None
    theta: list[float] | None = None
    # Optional, so a value that is no time is as good as none.
    last_updated: datetime | JsonValue = Field(default=None, union_mode="left_to_right")


def score_body(user_id: str, moment: Moment, tips: list[Tip]) -> dict[str, Any]:
    return {
        "user_id": user_id,
        "context": {"hour_of_day": moment.hour, "day_of_week": moment.weekday},
        "candidates": [
            {
                "id": tip.id,
                "content": tip.content,
                "source": "sim",
                "source_id": None,
                "features": _features(moment, tip),
            }
            for tip in tips
        ],
    }


def reward_body(user_id: str, moment: Moment, tip: Tip, reward: float) -> dict[str, Any]:
    return {
        "user_id": user_id,
        "tip_id": tip.id,
        "reward": reward,
        "day_of_week": moment.weekday,
        "features": _features(moment, tip),
    }


def _features(moment: Moment, tip: Tip) -> dict[str, Any]:
    return {
        "hour_of_day": moment.hour,
        "is_overdue": tip.is_overdue,
        "task_age_days": tip.age_days,
        "priority": tip.priority,
    }
