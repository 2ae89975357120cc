"""What is asked of a log, and the answer, as they are stored."""

import math
from typing import Literal, Self

from pydantic import Field, model_validator

from oo_admin.record import Record
from policies.algorithms.catalog import PolicySpec
from simulations.records.result import Interval

Estimator = Literal["ips", "snips", "dm", "dr"]

# Each one's name, and what it does.
ESTIMATORS: dict[Estimator, tuple[str, str]] = {
    "ips": ("IPS", "The mean of reward × weight. Noisy, but unbiased if the propensities are right."),
    "snips": ("Self-normalised IPS", "IPS divided by the mean weight. Steadier, and slightly biased."),
    "dm": (
        "Direct method",
        "What a model of the reward predicts for the target's picks. "
        "Its interval covers chance, but not the model being wrong, which more rows do not cure.",
    ),
    "dr": (
        "Doubly robust",
        "The direct method, corrected by the model's weighted errors. "
        "Unbiased if either the propensities or the model are right.",
    ),
}


class Target(Record):
    """The policy whose reward is wanted."""

    format: Literal[1] = 1
    kind: Literal["uniform", "column", "policy"] = "uniform"
    # For `uniform`. Without it: each decision's candidates, or else the actions that the log shows.
    actions: int | None = Field(default=None, ge=1, le=1_000_000_000)
    column: str | None = None
    policy: PolicySpec | None = None

    @model_validator(mode="after")
    def _has_what_its_kind_needs(self) -> Self:
        for kind, value in (("column", self.column), ("policy", self.policy)):
            if (self.kind == kind) != (value is not None):
                raise ValueError(f"Name a {kind} if, and only if, the target is a {kind}.")
        if self.actions and self.kind != "uniform":
            raise ValueError("A number of actions goes only with the uniform target.")
        return self

    @property
    def label(self) -> str:
        """As it stands within a sentence."""
        if self.policy:
            return self.policy.name
        return "the uniform policy" if self.column is None else f"the policy in column '{self.column}'"


class EstimatedReward(Record):
    value: float
    interval: Interval | None  # None for a single user

    @property
    def shown_interval(self) -> Interval | None:
        """Resampling equal rewards gives one of no width, which would read as certainty."""
        return self.interval if self.interval and not math.isclose(*self.interval, abs_tol=1e-12) else None


class WeightBin(Record):
    label: str
    rows: int
    share_of_weight: float


class Replay(Record):
    """How much a learning policy could learn from."""

    rows_kept: int
    kept_per_user: float
    rows_per_user: float


class OffPolicyResult(Record):
    format: Literal[1] = 1
    target: Target
    seed: int

    outcome: Literal["better", "worse", "inconclusive", "unanswerable"]  # the target against the logger
    sentence: str
    advice: str
    warnings: tuple[str, ...]
    notes: tuple[str, ...]  # what was estimated and how, and why an estimator is missing

    rows: int
    users: int | None
    logged: EstimatedReward  # the mean reward in the log
    estimates: dict[Estimator, EstimatedReward]  # those that can be given; intervals are 95%
    headline: Estimator  # the one that the sentence quotes
    difference: EstimatedReward  # that one minus `baseline`
    # Under replay: the logger's reward over as many tips a user as the target learned from.
    logged_alike: EstimatedReward | None = None
    # Where the log pools several loggers, and the answer is from this one's decisions alone.
    logger: str | None = None

    effective_sample_size: float
    mean_weight: EstimatedReward  # its interval is 99%
    largest_weight: float
    weights: tuple[WeightBin, ...]
    replay: Replay | None

    @property
    def baseline(self) -> EstimatedReward:
        """What the target is compared with."""
        return self.logged_alike or self.logged

    @property
    def of_logger(self) -> dict[str, EstimatedReward]:
        """The logger's figures, by label."""
        alike = {"Logger, as many tips": self.logged_alike} if self.logged_alike else {}
        return {"Logged mean": self.logged, **alike}
