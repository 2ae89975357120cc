"""A plan as a policy in the one loop."""

from collections.abc import Sequence

import numpy as np

from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.interface import Choice, Noise, State
from policies.algorithms.situation import Situation


class PlanPolicy:
    """Picks the eligible candidate nearest to each round's position. Without a position, the choice fails."""

    def __init__(self, positions: Sequence[int | None]) -> None:
        self._positions = positions

    def start(self, n_users: int) -> State:
        return {"round": np.zeros(n_users, np.intp)}

    def choose(self, state: State, situation: Situation, eligible: Bools, noise: Noise) -> Choice:
        planned = self._positions[state["round"][0]]
        state["round"] += 1
        n_candidates, n_users = eligible.shape
        distance = np.abs(np.arange(n_candidates) - (planned or 0))[:, np.newaxis]
        nearest = np.where(eligible, distance, np.iinfo(distance.dtype).max).argmin(axis=0)
        return Choice(nearest, np.zeros(n_users), np.ones(n_users), np.full(n_users, planned is not None))

    def learn(self, state: State, situation: Situation, position: Ints, reward: Floats, ok: Bools) -> Bools:
        return ok
