"""A trial's running sums, and the result that they give."""

import math
from dataclasses import dataclass, field
from datetime import datetime
from itertools import accumulate

from pydantic import BaseModel

from oo_admin.record import LenientRecord
from simulations.records.result import Outcome

# Latencies are counted in buckets, each a tenth wider than the one before.
_BUCKET_RATIO = 1.1
_SHORTEST_MS = 0.01


@dataclass
class Moments:
    """Sums of one value for each user."""

    total: float = 0
    squares: float = 0

    def add(self, value: float, sign: int) -> None:
        self.total += sign * value
        self.squares += sign * value**2


@dataclass
class Group:
    """One arm of one cohort. `entered` is everyone; the rest covers the users who are in the verdict."""

    entered: int = 0
    users: int = 0
    tips: int = 0
    reward: Moments = field(default_factory=Moments)
    unanswered: Moments = field(default_factory=Moments)

    def add_user(self, tips: int, answered: int, reward: float, sign: int = 1) -> None:
        """A `sign` of −1 takes out what was added before."""
        if tips:
            self.users += sign
            self.tips += sign * tips
            self.reward.add(reward / tips, sign)
            self.unanswered.add(1 - answered / tips, sign)


@dataclass
class Cohort:
    """The users who had their first tip while one share was in force."""

    share: float
    since: datetime
    control: Group = field(default_factory=Group)
    challenger: Group = field(default_factory=Group)

    def group(self, in_challenger_arm: bool) -> Group:
        return self.challenger if in_challenger_arm else self.control


@dataclass
class Arm:
    """Every tip served in one arm, whether or not its user is in the verdict."""

    served: int = 0
    failures: int = 0
    last_failure: str = ""
    latencies: dict[int, int] = field(default_factory=dict)
    # The tips that wait no more, and what became of them.
    counted: int = 0
    answered: int = 0
    late: int = 0
    dismissed: int = 0
    reward: float = 0

    @property
    def waiting(self) -> int:
        return self.served - self.counted

    @property
    def failure_share(self) -> float | None:
        return self.failures / self.served if self.served else None

    @property
    def unanswered_share(self) -> float | None:
        return 1 - self.answered / self.counted if self.counted else None

    @property
    def dismissed_share(self) -> float | None:
        return self.dismissed / self.counted if self.counted else None

    @property
    def median_ms(self) -> float | None:
        return self._latency(0.5)

    @property
    def p95_ms(self) -> float | None:
        return self._latency(0.95)

    def add_latency(self, milliseconds: float) -> None:
        bucket = round(math.log(max(milliseconds, _SHORTEST_MS), _BUCKET_RATIO))
        self.latencies[bucket] = self.latencies.get(bucket, 0) + 1

    def _latency(self, quantile: float) -> float | None:
        buckets, rank = sorted(self.latencies), quantile * sum(self.latencies.values())
        so_far = accumulate(self.latencies[bucket] for bucket in buckets)
        reached = (bucket for bucket, tips in zip(buckets, so_far, strict=True) if tips >= rank)
        return next((_BUCKET_RATIO**bucket for bucket in reached), None)


class Sums(BaseModel):
    """All that a verdict needs. Its size does not depend on the traffic."""

    cohorts: list[Cohort]
    control: Arm = Arm()
    challenger: Arm = Arm()
    # Users who went from the control to the challenger when the share was raised.
    moved: int = 0
    # Whether each of the challenger's latest tips failed, and since when too many have.
    recent_failures: list[bool] = []
    failing_since: datetime | None = None

    @property
    def share(self) -> float:
        return self.cohorts[-1].share

    @property
    def counted(self) -> int:
        return self.control.counted + self.challenger.counted

    @property
    def waiting(self) -> int:
        return self.control.waiting + self.challenger.waiting

    @property
    def late(self) -> int:
        return self.control.late + self.challenger.late

    def arm(self, in_challenger_arm: bool) -> Arm:
        return self.challenger if in_challenger_arm else self.control

    def cohort_at(self, moment: datetime) -> int:
        return sum(cohort.since <= moment for cohort in self.cohorts[1:])


class SizeCheck(LenientRecord):
    """Whether the arms' sizes fit the split."""

    users: int
    in_challenger_arm: int
    expected: float
    passed: bool


class TrialResult(LenientRecord):
    """`difference` is the challenger's mean reward per tip minus the control's, each user counting once."""

    outcome: Outcome
    difference: float | None
    interval: tuple[float, float] | None
    sentence: str
    caveats: tuple[str, ...]
    # Those in the verdict.
    users: int
    users_needed: int | None
    # The interval is below zero. That is reason enough to stop even a trial that is invalid.
    harmful: bool
    tips: int
    late_rewards: int
    sizes: SizeCheck
