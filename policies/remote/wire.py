"""What a policy service is sent, and what it must answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from policies.algorithms.feature_list import WIRE_NAMES, Value
from policies.algorithms.request_values import features_of_tasks
from policies.algorithms.situation import Situation

_HOUR, _WEEKDAY = WIRE_NAMES["hour"], WIRE_NAMES["weekday"]

# The hour, the weekday, and the declared features of the moment and the user, by their names on the wire.
Context = Mapping[str, Value]


@dataclass(frozen=True, eq=False)
class Tip:
    id: str
    content: str
    features: Mapping[str, Value]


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


def tips_of(situation: Situation, user: int) -> list[Tip]:
    if situation.tip_names is None:
        raise ValueError("A remote policy needs a situation that names its tips.")
    pairs = zip(situation.tip_names(user), features_of_tasks(situation, user), strict=True)
    return [Tip(*names, features) for names, features in pairs]


def score_body(user_id: str, context: Context, tips: list[Tip]) -> dict[str, Any]:
    return {
        "user_id": user_id,
        "context": dict(context),
        "candidates": [
            {
                "id": tip.id,
                "content": tip.content,
                "source": "sim",
                "source_id": None,
                "features": {_HOUR: context[_HOUR], **tip.features},
            }
            for tip in tips
        ],
    }


def reward_body(user_id: str, context: Context, tip: Tip, reward: float) -> dict[str, Any]:
    declared = {name: value for name, value in context.items() if name not in (_HOUR, _WEEKDAY)}
    return {
        "user_id": user_id,
        "tip_id": tip.id,
        "reward": reward,
        _WEEKDAY: context[_WEEKDAY],
        "features": {_HOUR: context[_HOUR], **tip.features},
    } | ({"context": declared} if declared else {})
