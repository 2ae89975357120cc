"""How tasks come and stay, in a scenario whose users keep a backlog."""

import math
from typing import Self

from pydantic import Field, model_validator

from oo_admin.record import Record

MAX_CAP = 64


class Backlog(Record):
    arrivals_per_day: float = Field(default=1.35, ge=0, le=1000, description="The mean, for each user.")
    round_hours: float = Field(default=8, ge=0.1, le=168, description="The time from one tip to the next.")
    rest_hours: float = Field(default=24, ge=0, le=10_000, description="Until a snoozed task returns.")
    cap: int = Field(default=16, ge=1, le=MAX_CAP, description="A full backlog turns new tasks away.")

    @model_validator(mode="after")
    def _room_for_a_round(self) -> Self:
        if self.arrivals_per_round > self.cap:
            raise ValueError(
                f"{self.arrivals_per_round:g} tasks would arrive in each round, which is more than the cap "
                f"of {self.cap}. Lower arrivals_per_day or round_hours, or raise the cap"
            )
        return self

    @property
    def round_days(self) -> float:
        return self.round_hours / 24

    @property
    def arrivals_per_round(self) -> float:
        return self.arrivals_per_day * self.round_days

    @property
    def rest_rounds(self) -> int:
        """From a snooze to the first round in which the task can be shown again."""
        return max(math.ceil(round(self.rest_hours / self.round_hours, 9)), 1)

    @property
    def at_first(self) -> int:
        """How many tasks a user starts with."""
        return (self.cap + 1) // 2
