"""The bodies of the API's routes for trials."""

from datetime import datetime
from typing import Literal, Self

from django.http import HttpRequest
from pydantic import BaseModel, Field

from oo_admin.api.search import SearchQuery
from policies.serving.models import Trial
from simulations.trials.records import Arm, TrialResult
from simulations.trials.selectors import result_of, tally_of
from simulations.trials.sequence import compared_users
from simulations.trials.services import TrialTerms


class NewTrial(TrialTerms):
    challenger: str
    fallback: str | None = Field(
        default=None,
        description="The local policy that answers when the challenger cannot. By default the active one.",
    )


class TrialQuery(SearchQuery):
    status: Literal["running", "stopped", "promoted"] | None = None
    practice: bool | None = None


class ArmState(BaseModel):
    policy: str
    users: int = Field(description="Those in the verdict.")
    tips: int = Field(description="All that were served.")
    waiting: int = Field(description="The tips that do not count yet.")
    rewards: int = Field(description="How many of the counted tips have a reward.")
    total_reward: float
    unanswered_share: float | None
    dismissed_share: float | None
    errors: int = Field(description="The tips that a fallback answered.")
    median_latency_ms: float | None
    p95_latency_ms: float | None

    @classmethod
    def of(cls, policy: str, arm: Arm, users: int) -> Self:
        return cls(
            policy=policy,
            users=users,
            tips=arm.served,
            waiting=arm.waiting,
            rewards=arm.answered,
            total_reward=arm.reward,
            unanswered_share=arm.unanswered_share,
            dismissed_share=arm.dismissed_share,
            errors=arm.failures,
            median_latency_ms=arm.median_ms,
            p95_latency_ms=arm.p95_ms,
        )


class TrialState(TrialResult):
    """A trial, with its verdict as of a few seconds ago."""

    id: int
    status: Trial.Status
    challenger: str
    control: str
    fallback: str
    share: float
    reward_wait_seconds: int
    practice: bool
    reason: str
    started_by: str
    started_at: datetime
    ended_by: str = Field(description="Empty while it runs, and if it stopped by itself.")
    ended_at: datetime | None
    ended_because: str
    arms: dict[Literal["control", "challenger"], ArmState]
    at_end: TrialResult | None = Field(description="The verdict as it stood when the trial ended.")
    url: str = Field(description="Its page in the console.")

    @classmethod
    def of(cls, trial: Trial, request: HttpRequest) -> Self:
        tally = tally_of(trial)
        sums = tally.sums
        old_users, new_users = compared_users(sums.cohorts)
        columns = {name: value for name, value in vars(trial).items() if name in cls.model_fields}
        return cls(
            **dict(result_of(trial, tally)),
            **columns,
            challenger=trial.challenger.name,
            control=trial.control.name,
            fallback=trial.fallback.name,
            arms={
                "control": ArmState.of(trial.control.name, sums.control, old_users),
                "challenger": ArmState.of(trial.challenger.name, sums.challenger, new_users),
            },
            at_end=tally.at_end,
            url=request.build_absolute_uri(trial.get_absolute_url()),
        )
