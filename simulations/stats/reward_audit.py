"""Whether reward tracks getting things done, from user to user."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from oo_admin.figures import number
from policies.algorithms.arrays import Floats, Ints
from policies.algorithms.rewards import Action
from simulations.records.config import RunConfig
from simulations.records.result import PolicyAudit, RewardAudit
from simulations.records.totals import UserTotals
from simulations.stats.estimate import unless_rounding

# Points on the scatter plot, shared among the policies.
_POINTS = 360
# Below this many, a correlation's 95% interval can be wider than ±0.35.
FEWEST_TO_TELL = 30
_CLOSE, _LOOSE = 0.7, 0.3


def audit_rewards(config: RunConfig, shards: Iterable[UserTotals], goal: float) -> RewardAudit:
    """Exact over all users, with one shard in memory at a time."""
    audits = [_Audit(config, goal) for _ in config.policies]
    for totals in shards:
        users = zip(totals.scaled_bands(config.n_rounds), totals.complete(config.n_rounds), strict=True)
        for audit, (bands, complete) in zip(audits, users, strict=True):
            audit.add(bands.compress(complete, axis=1))
    return RewardAudit(goal=goal, policies=tuple(audit.result() for audit in audits))


class _Audit:
    """One policy's sums of 1, x and xxᵀ, with x a user's counts by band, then 1 if they met the goal."""

    def __init__(self, config: RunConfig, goal: float) -> None:
        values = config.scenario.rewards.values
        size = len(values) + 1
        self.n_rounds, self.goal, self.n_points = config.n_rounds, goal, _POINTS // len(config.policies)
        self.reward, self.done, self.met = np.zeros((3, size))
        self.reward[:-1], self.done[Action.DONE : -1], self.met[-1] = values, 1, 1
        self.n, self.sums, self.products = 0, np.zeros(size, np.int64), np.zeros((size, size), np.int64)
        self.sample: list[tuple[float, float]] = []

    def add(self, bands: Ints | Floats) -> None:
        """`bands` is [band, user]."""
        counts = bands.astype(np.result_type(bands, np.int64))
        done_share = counts[Action.DONE :].sum(axis=0) / self.n_rounds
        x = np.vstack([counts, done_share.round(12) > self.goal])
        self.n += len(done_share)
        self.sums = self.sums + x.sum(axis=1)
        self.products = self.products + np.einsum("au,bu->ab", x, x)
        room = self.n_points - len(self.sample)
        rewards = self.reward @ x[:, :room] / self.n_rounds
        self.sample += zip(rewards.round(4).tolist(), done_share[:room].round(4).tolist(), strict=True)

    def result(self) -> PolicyAudit:
        # Centred in whole numbers, so that equal users give a variance of exactly zero.
        scatter = self.n * self.products - np.outer(self.sums, self.sums)
        return PolicyAudit(
            users=self.n,
            reached_goal=int(self.sums[-1]),
            done_correlation=_correlation(scatter, self.reward, self.done),
            goal_correlation=_correlation(scatter, self.reward, self.met),
            sample=tuple(self.sample),
        )


def _correlation(scatter: Ints, first: Floats, second: Floats) -> float | None:
    spread = math.prod(
        unless_rounding(each @ scatter @ each, abs(each) @ abs(scatter) @ abs(each))
        for each in (first, second)
    )
    return float(np.clip(first @ scatter @ second / math.sqrt(spread), -1, 1)) if spread > 0 else None


def tracking_sentence(correlations: Sequence[tuple[float | None, int]], unit: str) -> str:
    """From each policy's correlation of reward with the done share, and the number of `unit` behind it."""
    known = [(value, n) for value, n in correlations if value is not None]
    if not known:
        return (
            "Whether reward tracks getting things done is undefined here: "
            f"one of the two does not vary between {unit}."
        )
    enough = [value for value, n in known if n >= FEWEST_TO_TELL]
    if not enough:
        return (
            f"There are too few {unit} to tell whether reward tracks getting things done: "
            f"that takes {FEWEST_TO_TELL} or more."
        )
    low, high = min(enough), max(enough)
    span = " to ".join(dict.fromkeys((number(low, 2), number(high, 2))))
    if _strength(low) != _strength(high):
        return f"How well reward tracks getting things done depends on the policy (correlation {span})."
    return f"Reward {_strength(low)} (correlation {span})."


def _strength(correlation: float) -> str:
    if correlation >= _CLOSE:
        return "tracks getting things done closely"
    if correlation >= _LOOSE:
        return "tracks getting things done only loosely"
    return (
        "hardly tracks getting things done" if correlation > -_LOOSE else "runs against getting things done"
    )
