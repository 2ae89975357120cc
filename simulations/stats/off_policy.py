"""Estimates of a policy's mean reward from another policy's decisions. docs/off-policy.md gives the method.

Every array is [decision]. A weight is the target's probability of the logged action over the logger's.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from policies.algorithms.arrays import Floats, Ints
from simulations.records.result import Interval
from simulations.stats.estimate import t_quantile

RESAMPLES = 2000
# More users than this are dealt at random into this many groups, which are resampled in their place.
MAX_GROUPS = 2000
_RESAMPLES_AT_ONCE = 250


@dataclass(frozen=True)
class Resampled:
    value: float
    resamples: Floats  # NaN where a resample leaves the value undefined
    n_groups: int

    def __sub__(self, other: "Resampled") -> "Resampled":
        return Resampled(self.value - other.value, self.resamples - other.resamples, self.n_groups)

    def interval(self, level: float) -> Interval | None:
        """Percentiles, moved outwards as far as a t interval is wider than a normal one."""
        n = self.n_groups
        if n < 2:
            return None
        tail = ndtr(-t_quantile(level, n - 1) * math.sqrt(n / (n - 1)))
        low, high = np.nanquantile(self.resamples, [tail, 1 - tail])
        return float(low), float(high)

    def cautious_interval(self, level: float) -> Interval | None:
        """At least a t interval on each side. Percentiles alone let one large value pass for a difference."""
        if (interval := self.interval(level)) is None:
            return None
        margin = t_quantile(level, self.n_groups - 1) * float(np.nanstd(self.resamples))
        return min(interval[0], self.value - margin), max(interval[1], self.value + margin)


@dataclass(frozen=True)
class Predictions:
    """Rewards by a model that has not seen the decision's user."""

    of_logged: Floats
    of_target: Floats  # averaged over what the target would pick
    by_fold: Floats  # [fold]: the target's mean over the whole log, by the model that left the fold out


@dataclass(frozen=True)
class Handicap:
    """Weights that give the logger's reward had it known each user no better than the target does."""

    early: Floats  # towards each user's first decisions; they average 1
    uniform: Floats  # the uniform policy's


def effective_size(weights: Floats) -> float:
    """How many equal weights would give a mean as steady as these do."""
    return float(weights.sum() ** 2 / np.square(weights).sum()) if weights.any() else 0.0


def with_unseen(value: float, interval: Interval, reward: Floats, weights: Floats) -> Interval:
    """A 95% interval, widened for rare rewards, which resampling cannot draw more of than it has seen.

    For clicks on equal weights this is close to Clopper and Pearson's upper limit.
    """
    share, mean = 1 - 0.025 ** (1 / effective_size(weights)), np.average(reward, weights=weights)
    below, above = share * (mean - reward.min()), share * (reward.max() - mean)
    return value - math.hypot(value - interval[0], below), value + math.hypot(interval[1] - value, above)


def deal(user: Ints, n_groups: int, generator: np.random.Generator) -> Ints:
    """Each decision's group, with users dealt evenly and at random. `user` runs from 0 without gaps."""
    groups: Ints = (generator.permutation(int(user.max()) + 1) % n_groups)[user]
    return groups


def estimate(
    reward: Floats,
    weights: Floats,
    user: Ints,
    predictions: Predictions | None,
    generator: np.random.Generator,
    handicap: Handicap | None = None,
) -> dict[str, Resampled]:
    """`logged`, `weight`, `ips` and `snips`; with predictions `dm` and `dr`; with a handicap `logged_alike`.

    All are on the same resamples.
    """
    # Measured from one of the rewards, equal rewards are all zero, which no rounding can disturb.
    origin = reward[0]
    above = reward - origin
    terms = {"rows": np.ones(len(reward)), "weight": weights, "logged": above, "ips": weights * reward}
    if predictions:
        terms["dm"] = predictions.of_target - origin
        terms["dr"] = terms["dm"] + weights * (reward - predictions.of_logged)
    weightings = {"snips": weights}
    if handicap:
        early, uniform = handicap.early, handicap.uniform
        weightings |= {"early": early, "uniform": uniform, "early uniform": early * uniform}
    for name, weighting in weightings.items():
        terms |= {name: weighting * above, f"{name} divisor": weighting}

    group = deal(user, MAX_GROUPS, generator)
    totals = _totals(terms, group, generator)
    rows, n_groups = totals.pop("rows"), int(group.max()) + 1
    divisors = {name: totals.pop(f"{name} divisor") for name in weightings}
    figures = {}
    for name, total in totals.items():
        divisor = divisors.get(name, rows)
        means = np.divide(total, divisor, out=np.full(len(total), np.nan), where=divisor > 0)
        if name not in ("weight", "ips"):
            means += origin
        figures[name] = Resampled(float(means[0]), means[1:], n_groups)
    if handicap:
        # The uniform policy learns nothing, so any change in its reward is the doing of time.
        figures["logged_alike"] = figures.pop("early") - (
            figures.pop("early uniform") - figures.pop("uniform")
        )
    if predictions:
        figures["dm"].resamples[:] += _noise_of_fitting(predictions.by_fold, generator)
    return figures


def _noise_of_fitting(by_fold: Floats, generator: np.random.Generator) -> Floats:
    """Resampling holds the models fixed. How far they differ is a jackknife of what that leaves out."""
    freedom = len(by_fold) - 1
    noise: Floats = math.sqrt(freedom) * by_fold.std() * generator.standard_t(freedom, RESAMPLES)
    return noise


def _totals(terms: Mapping[str, Floats], group: Ints, generator: np.random.Generator) -> dict[str, Floats]:
    """Each term's total in the log itself, and then in each resample of its groups."""
    sums = np.stack([np.bincount(group, term) for term in terms.values()], axis=1)  # [group, term]
    n_groups = len(sums)
    starts = n_groups * np.arange(_RESAMPLES_AT_ONCE)[:, np.newaxis]
    totals = [sums.sum(axis=0, keepdims=True)]
    for _ in range(RESAMPLES // _RESAMPLES_AT_ONCE):
        drawn = starts + generator.integers(n_groups, size=(_RESAMPLES_AT_ONCE, n_groups))
        times = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
        totals.append(times.astype(float) @ sums)
    return dict(zip(terms, np.concatenate(totals).T, strict=True))
