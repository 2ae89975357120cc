"""What the Live page shows and its API route answers."""

from datetime import date, datetime
from typing import Literal

from pydantic import Field

from oo_admin.record import Record


class Figures(Record):
    """A ratio is null where there is nothing to divide by."""

    tips: int
    answered: int
    unanswered_share: float | None
    reward_per_tip: float | None = Field(description="An unanswered tip counts as 0.")
    reward_per_answered_tip: float | None
    done_share: float | None = Field(description="Of the answers that named an action, as are the next two.")
    snoozed_share: float | None
    dismissed_share: float | None
    fallbacks: int = Field(description="Requests that the policy failed, and that another policy answered.")
    rewards_without_tip: int = Field(description="They matched no logged tip, and are in no other figure.")


class PolicyFigures(Figures):
    policy: str


class DayFigures(PolicyFigures):
    day: date


class Change(Record):
    kind: Literal["promotion", "rollback", "trial"]
    description: str
    at: datetime
    ended_at: datetime | None = Field(default=None, description="Of a trial that has ended.")
    path: str = Field(description="Of its page in the console.")


class LiveReport(Record):
    sentence: str
    caveats: list[str]
    start: date
    end: date
    simulated: bool
    by_name: bool
    counting: bool = Field(description="Whether the sums still lack a backlog of decisions.")
    total: Figures
    policies: list[PolicyFigures]
    days: list[DayFigures] = Field(description="Oldest first. A day without traffic is left out.")
    changes: list[Change] = Field(description="Oldest first.")
