"""The one interface of policies: choose for many users, learn from many rewards."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from numpy.typing import NDArray

from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.situation import Situation

# What a policy remembers: named arrays with the user on the last axis.
State = dict[str, NDArray[Any]]

# A policy's only source of chance. Each call gives n fresh numbers a user, uniform on (0, 1): [n, user].
Noise = Callable[[int], Floats]


@dataclass(frozen=True)
class Choice:
    """What a policy picked. Each field is [user]: `position` is the candidate's index, `score` its score.

    >>> sure = Choice(np.array([2]), score=np.array([0.4]), propensity=np.ones(1), ok=np.ones(1, bool))
    >>> sure.position.tolist()
    [2]
    """

    position: Ints
    score: Floats
    propensity: Floats  # the probability of this pick; NaN where it is not known exactly
    ok: Bools  # where false, the policy failed and the other fields mean nothing


class Policy(Protocol):
    def start(self, n_users: int) -> State:
        """The state of users who have seen nothing yet."""

    def choose(self, state: State, situation: Situation, eligible: Bools, noise: Noise) -> Choice:
        """Pick among the `eligible` [candidate, user], of which every user has at least one."""

    def learn(self, state: State, situation: Situation, position: Ints, reward: Floats, ok: Bools) -> Bools:
        """Update `state` for the users marked `ok`, and return those for whom that worked."""
