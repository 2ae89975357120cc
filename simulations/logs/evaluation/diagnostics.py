"""What the weights say about how far the estimates can be trusted."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from oo_admin.figures import number, percent
from policies.algorithms.arrays import Floats, Ints
from simulations.logs.evaluation.propensities import contradiction
from simulations.logs.evaluation.records import EstimatedReward, Replay, WeightBin
from simulations.logs.evaluation.targets import MIN_KEPT_PER_USER, Behaviour
from simulations.logs.importer.log import Log
from simulations.stats.off_policy import effective_size

MIN_EFFECTIVE_ROWS = 100
MIN_EFFECTIVE_USERS = 10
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


HEAD_START = Doubt(
    "The target trails the logger, but starts with no knowledge of the users, while the logger already had "
    "preferences at their first logged tips. It may have learned those before the log began.",
    because="the logger may have known these users before the log began",
    advice="Log users from their first tip, or compare the two in a run or a trial.",
)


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
    log: Log, weights: Floats, user: Ints, mean_weight: EstimatedReward, behaviour: Behaviour
) -> list[Doubt]:
    """The first that leaves the question unanswered is the one to name."""
    off = user.max() + 1 >= MIN_EFFECTIVE_USERS and _is_off(mean_weight)
    false = _false_propensities(log, user)
    too_few = _too_few_actions(log, behaviour.n_actions, mean_weight if off else None)
    found = [
        false,
        too_few,
        _few_rows(weights) or _few_rewards(weights, log.reward),
        None if log.user is None else _few_users(weights, user),
        _mean_weight(mean_weight, weights, behaviour.n_actions) if off and not (false or too_few) else None,
        _little_learned(behaviour.replay) if behaviour.replay else None,
    ]
    return [doubt for doubt in found if doubt]


def rewards_are_rare(weights: Floats, reward: Floats) -> bool:
    return _effective_rewards(weights, reward) < FEW


def _effective_rewards(weights: Floats, reward: Floats) -> float:
    """Where rewards are rare, as clicks are, the rows that have one are all that counts."""
    return effective_size(weights * np.abs(reward - np.median(reward[weights > 0])))


def _false_propensities(log: Log, user: Ints) -> Doubt | None:
    if not (evidence := contradiction(log, user)):
        return None
    return Doubt(
        f"The propensities cannot be true. {evidence} They were made up or are in another column, "
        "or rows were left out or repeated according to their action.",
        because="the propensities do not fit how often the actions were chosen",
        advice="Log the chance that the logger gave its pick at each decision, and keep every decision. "
        "A guess, such as 1 over the number of actions, cannot stand in for it.",
    )


def _too_few_actions(log: Log, n_actions: int | None, off_weight: EstimatedReward | None) -> Doubt | None:
    if not (n_actions and log.action) or n_actions >= (seen := len(np.unique(log.action.codes))):
        return None
    text = f"The uniform target picks among {n_actions:,} actions, but the log shows {seen:,}."
    if off_weight is None:
        return Doubt(f"{text} The estimates hold only if each decision had {n_actions:,} of them on offer.")
    return Doubt(
        f"{text} The propensities suggest that about {n_actions * off_weight.value:,.0f} were on offer "
        "at each decision.",
        because=f"it picks among {n_actions:,} actions, and the log shows {seen:,}",
        advice="Leave out the number of actions. For a policy that keeps to some of them, "
        "give its probabilities in a column.",
    )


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
    if not np.ptp(reward):
        return Doubt(
            "Every reward in the log is the same, so it cannot tell one policy from another.",
            because="every reward is the same",
            advice="Check the column of rewards, and that decisions which earned nothing are logged too.",
        )
    if (size := _effective_rewards(weights, reward)) >= FEW:
        return None
    return Doubt(
        f"Few rows have other than the usual reward: once weighted, they count as {number(size, 1)}. "
        "The intervals are widened for that, and are rough."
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


def _is_off(mean: EstimatedReward) -> bool:
    if mean.interval is None or mean.interval[0] <= 1 <= mean.interval[1]:
        return False
    return abs(mean.value - 1) > _ROUNDING


def _mean_weight(mean: EstimatedReward, weights: Floats, n_actions: int | None) -> Doubt:
    assert mean.interval is not None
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
    # Equal weights other than 1 would give a difference of exactly zero, which is not known.
    if abs(mean.value - 1) <= _FAR and np.ptp(weights) > 1e-9:
        return Doubt(warning)
    if n_actions:
        warning += (
            f" The target picks among {n_actions:,}, and the propensities suggest that about "
            f"{n_actions * mean.value:,.0f} actions were on offer at each decision."
        )
    return Doubt(
        warning,
        because="the weights do not average 1",
        advice="Check the propensities and the target's actions against what the logger really did.",
    )
