"""Sums over events. They are kept when the events themselves are pruned."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from policies.algorithms.arrays import Floats, Ints
from simulations.records.arrays import ArrayRecord

CURVES = ("reward", "cumulative_reward", "cumulative_regret")
_MAX_POINTS = 200


def curve_rounds(n_rounds: int) -> Ints:
    """How many rounds are over at each point of a curve. A long run shares a point between rounds."""
    width = -(-n_rounds // _MAX_POINTS)
    return np.minimum(np.arange(width, n_rounds + width, width), n_rounds)


@dataclass(frozen=True)
class UserTotals(ArrayRecord):
    """One shard's users, one by one."""

    persona: Ints  # [user]
    bands: Ints  # [policy, band, user]: decisions by reward band; the rounds left over failed


@dataclass(frozen=True)
class Tally(ArrayRecord):
    """Sums over users. Its size does not grow with them, and shards' tallies add up to the run's.

    A user is *complete* under a policy when none of its decisions for them failed.
    """

    users: Ints  # [persona]
    bands: Ints  # [policy, persona, band]
    bands_by_time: Ints  # [policy, weekday, hour, band]
    reward_by_round: Floats  # [policy, round]
    weights: Floats  # [policy, persona, feature]: final weights, padded with zeros

    # Over complete users. With x a user's counts by band, the sums of 1, x and xxᵀ: enough for the mean
    # and variance of per-user reward under any reward table.
    own_users: Ints  # [policy, persona]
    own_sums: Ints  # [policy, persona, band]
    own_products: Ints  # [policy, persona, band, band]
    # The same for x minus the baseline's x, over users complete under both. See `RunConfig.paired_with`.
    paired_users: Ints
    paired_sums: Ints
    paired_products: Ints

    # Over complete users.
    curve_sums: Floats  # [policy, curve, point]
    curve_squares: Floats
    random_regret: Floats  # [policy]

    def __add__(self, other: Self) -> Self:
        theirs = other.arrays()
        return type(self)(**{name: ours + theirs[name] for name, ours in self.arrays().items()})
