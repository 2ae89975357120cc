"""What the weights say about how far the estimates can be trusted."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from oo_admin.figures import number, percent
from policies.algorithms.arrays import Floats, Ints
from simulations.logs.evaluation.records import EstimatedReward, Replay, WeightBin
from simulations.logs.evaluation.targets import Behaviour
from simulations.stats.off_policy import effective_size

MIN_EFFECTIVE_ROWS = 100
MIN_EFFECTIVE_USERS = 10
MIN_KEPT_PER_USER = 5
# With fewer rows or users than this behind it, an interval is too narrow more often than it should be.
FEW = 30
# A mean weight that differs significantly from 1 is put down to rounded propensities within the first
# distance, and leaves the question unanswered beyond the second.
_ROUNDING, _FAR = 0.01, 0.2
_EDGES = (0, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)


@dataclass(frozen=True)
class Doubt:
    warning: str
    # Where the log cannot answer the question: why in a clause, and what to do.
    because: str = ""
    advice: str = ""


def histogram(weights: Floats) -> tuple[WeightBin, ...]:
    """Up to the last bin that has a row."""
    labels = ["0", *(f"{low:g} to {high:,g}" for low, high in pairwise(_EDGES)), f"over {_EDGES[-1]:,}"]
    # A bin includes its upper edge, also where division has left a weight just above it.
    bins = np.searchsorted(np.array(_EDGES) * (1 + 1e-6), weights)
    shares = np.bincount(bins, weights) / weights.sum()
    return tuple(
        WeightBin(label=label, rows=rows, share_of_weight=share)
        for label, rows, share in zip(labels, np.bincount(bins).tolist(), shares.tolist(), strict=False)
    )


def doubts(
    weights: Floats, reward: Floats, user: Ints | None, mean_weight: EstimatedReward, behaviour: Behaviour
) -> list[Doubt]:
    independent = len(weights) if user is None else int(user.max()) + 1
    found = [
        _few_rows(weights) or _few_rewards(weights, reward),
        None if user is None else _few_users(weights, user),
        _mean_weight(mean_weight, behaviour.n_actions) if independent >= MIN_EFFECTIVE_USERS else None,
        _little_learned(behaviour.replay) if behaviour.replay else None,
    ]
    return [doubt for doubt in found if doubt]


def _few_rows(weights: Floats) -> Doubt | None:
    if (size := effective_size(weights)) >= MIN_EFFECTIVE_ROWS:
        return None
    return Doubt(
        f"A few rows carry the estimate, so this log cannot answer the question. The effective sample size "
        f"is {number(size, 1)} of {len(weights):,} rows, where {MIN_EFFECTIVE_ROWS} is the least to go by, "
        f"and the heaviest row has {percent(weights.max() / weights.sum())} of the weight.",
        because="a few rows carry the estimate",
        advice="Log more decisions, or log a policy that explores more or is nearer to the target.",
    )


def _few_rewards(weights: Floats, reward: Floats) -> Doubt | None:
    """Where rewards are rare, as clicks are, the rows that have one are all that counts."""
    unusual = np.abs(reward - np.median(reward))
    if not unusual.any():
        return Doubt(
            "Every reward in the log is the same, so it cannot tell one policy from another.",
            because="every reward is the same",
            advice="Check the column of rewards, and that decisions which earned nothing are logged too.",
        )
    if (size := effective_size(weights * unusual)) >= FEW:
        return None
    return Doubt(
        f"Few rows have other than the usual reward: once weighted, they count as {number(size, 1)}. "
        "The intervals may be too narrow."
    )


def _few_users(weights: Floats, user: Ints) -> Doubt | None:
    if (size := effective_size(np.bincount(user, weights).astype(float))) >= FEW:
        return None
    text = f"Users are what is resampled, and once weighted, the log's count as {number(size, 1)}."
    if size >= MIN_EFFECTIVE_USERS:
        return Doubt(f"{text} The intervals may be too narrow.")
    return Doubt(
        f"{text} That is too few to answer the question.",
        because="a few users carry the estimate",
        advice="Log the decisions of more users.",
    )


def _little_learned(replay: Replay) -> Doubt | None:
    if replay.kept_per_user >= MIN_KEPT_PER_USER:
        return None
    return Doubt(
        f"Replay left only {number(replay.kept_per_user, 1)} tips a user to learn from, so the estimates are "
        "of a policy that has hardly begun to learn.",
        because="replay leaves it too little to learn from",
        advice="Fit a scenario to the log and run the policy there, or log a policy that explores more.",
    )


def _mean_weight(mean: EstimatedReward, n_actions: int | None) -> Doubt | None:
    distance = abs(mean.value - 1)
    if mean.interval is None or mean.interval[0] <= 1 <= mean.interval[1] or distance <= _ROUNDING:
        return None
    cause = (
        "the target takes actions that the logger rarely or never did, or the probabilities are wrong"
        if mean.value < 1
        else "the propensities are too small, the target's probabilities too large, or rows were filtered out"
    )
    low, high = map(number, mean.interval)
    warning = (
        f"The mean weight is {number(mean.value)} (99% interval {low} to {high}), which differs "
        f"significantly from the 1 that it should be. Either {cause}."
    )
    if distance <= _FAR:
        return Doubt(warning)
    if n_actions:
        warning += (
            f" The target picks among {n_actions:,}, and the propensities suggest that about "
            f"{n_actions * mean.value:,.0f} actions were on offer at each decision."
        )
    return Doubt(
        warning,
        because="the weights are far from averaging 1",
        advice="Check the propensities and the target's actions against what the logger really did.",
    )
