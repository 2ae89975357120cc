"""Sums over events. They are kept when the events themselves are pruned."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from policies.algorithms.arrays import Bools, Floats, Ints
from simulations.records.arrays import ArrayRecord, unpack_arrays

CURVES = ("reward", "cumulative_reward", "cumulative_regret")
# Where users remember, a total would favour the policy that drives unhappy users away. These replace them.
MEMORY_CURVES = ("reward", "retention", "tasks_done", "backlog_size", "backlog_age")
_MAX_POINTS = 200
_MEMORY = "memory "


def curve_rounds(n_rounds: int) -> Ints:
    """How many rounds are over at each point of a curve. A long run shares a point between rounds."""
    width = -(-n_rounds // _MAX_POINTS)
    return np.minimum(np.arange(width, n_rounds + width, width), n_rounds)


@dataclass(frozen=True)
class UserTotals(ArrayRecord):
    """One shard's users, one by one."""

    persona: Ints  # [user]
    bands: Ints  # [policy, band, user]: decisions by reward band
    # Only where users remember, and so get unequal numbers of tips. Each is [policy, user].
    failures: Ints | None = None
    differences: Floats | None = None  # in reward per tip, as the verdict counts it
    stayed: Bools | None = None

    def n_failures(self, n_rounds: int) -> Ints:
        return n_rounds - self.bands.sum(axis=1, dtype=int) if self.failures is None else self.failures

    def complete(self, n_rounds: int) -> Bools:
        """Who got a tip, and had no decision fail: [policy, user]."""
        complete: Bools = (self.n_failures(n_rounds) == 0) & self.bands.any(axis=1)
        return complete

    def scaled_bands(self, n_rounds: int) -> Ints | Floats:
        """As if each user had had a tip in every round."""
        if self.failures is None:
            return self.bands
        scaled: Floats = self.bands * (n_rounds / np.maximum(self.bands.sum(axis=1, keepdims=True), 1))
        return scaled


@dataclass(frozen=True)
class MemoryTally(ArrayRecord):
    """A user is *counted* under a policy if they were there when round 0 began, and nothing failed."""

    reached: Ints  # [persona]: the users with a decision, who are the same under every policy
    failures: Ints  # [policy, persona]
    counted: Ints  # [policy, persona]
    stayed: Ints  # [policy, persona]
    # Those counted under both a policy and its partner, and of them, those who stayed only under the
    # partner, and only under the policy: each [policy, persona].
    paired: Ints
    lost: Ints
    kept: Ints
    # Over those, the sums of d and d², with d the rounds that a user stayed, less those under the partner.
    stay_sums: Ints
    stay_squares: Ints
    # Over counted users: each [policy].
    rounds: Ints  # that a user was there for
    turned_away: Ints  # tasks that met a full backlog
    regret: Floats
    # A curve is Σa / Σb over users. The sums of a, b, aa, ab and bb: [policy, curve, sum, point].
    curves: Floats


@dataclass(frozen=True)
class Tally(ArrayRecord):
    """Sums over users. Its size does not grow with them, and shards' tallies add up to the run's.

    A user is *complete* under a policy when they got a tip, and none of its decisions for them failed.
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
    # Where users remember, these counts are scaled to a tip in every round, and so are not whole.
    paired_users: Ints
    paired_sums: Ints
    paired_products: Ints

    # Over complete users.
    curve_sums: Floats  # [policy, curve, point]
    curve_squares: Floats
    random_regret: Floats  # [policy]

    # With it, `curve_sums` and `curve_squares` are empty.
    memory: MemoryTally | None = None

    @property
    def n_reached(self) -> int:
        """The users for whom there was something to decide."""
        return int((self.memory.reached if self.memory else self.users).sum())

    def failures(self, n_rounds: int) -> Ints:
        """[policy, persona]"""
        return self.memory.failures if self.memory else self.users * n_rounds - self.bands.sum(axis=2)

    def arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {name: each for name, each in super().arrays().items() if name != "memory"}
        return arrays | {
            _MEMORY + name: each for name, each in (self.memory.arrays() if self.memory else {}).items()
        }

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> Self:
        return cls._of(unpack_arrays(data))

    @classmethod
    def _of(cls, arrays: dict[str, NDArray[Any]]) -> Self:
        names = [name for name in arrays if name.startswith(_MEMORY)]
        memory = {name.removeprefix(_MEMORY): arrays.pop(name) for name in names}
        return cls(**arrays, memory=MemoryTally(**memory) if memory else None)

    def __add__(self, other: Self) -> Self:
        theirs = other.arrays()
        return self._of({name: ours + theirs[name] for name, ours in self.arrays().items()})
