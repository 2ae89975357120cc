"""The one policy that sees the truth. It is a reference, never a candidate for shipping."""

from collections.abc import Callable

from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.interface import Choice, Noise, State
from policies.algorithms.situation import Situation
from policies.algorithms.tie_breaks import greedy


class Oracle:
    def __init__(self, truth: Callable[[], Floats | None]) -> None:
        """`truth` gives the current round's expected rewards, [candidate, user]."""
        self._truth = truth

    def start(self, n_users: int) -> State:
        return {}

    def choose(self, state: State, situation: Situation, eligible: Bools, noise: Noise) -> Choice:
        expected = self._truth()
        if expected is None:
            raise ValueError("The oracle needs the rule judge.")
        return greedy(expected, eligible, noise(1)[0])

    def learn(self, state: State, situation: Situation, position: Ints, reward: Floats, ok: Bools) -> Bools:
        return ok
