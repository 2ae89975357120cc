"""A plan as a policy in the one loop."""

from collections.abc import Sequence

import numpy as np

from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.interface import Choice, Noise, State
from policies.algorithms.situation import Situation


class PlanPolicy:
    """Picks the eligible candidate nearest to each round's position. Without a position, the choice fails."""

    def __init__(self, *plans: Sequence[int | None]) -> None:
        """One plan for each user."""
        self._positions = np.array([[position or 0 for position in plan] for plan in plans]).T
        self._planned = np.array([[position is not None for position in plan] for plan in plans]).T

    def start(self, n_users: int) -> State:
        return {"round": np.zeros(n_users, np.intp)}

    def choose(self, state: State, situation: Situation, eligible: Bools, noise: Noise) -> Choice:
        round_ = state["round"][0]
        state["round"] += 1
        n_candidates, n_users = eligible.shape
        distance = np.abs(np.arange(n_candidates)[:, np.newaxis] - self._positions[round_])
        nearest = np.where(eligible, distance, np.iinfo(distance.dtype).max).argmin(axis=0)
        return Choice(nearest, np.zeros(n_users), np.ones(n_users), self._planned[round_])

    def learn(self, state: State, situation: Situation, position: Ints, reward: Floats, ok: Bools) -> Bools:
        return ok
