"""Making any policy's rollouts differ."""

from dataclasses import dataclass

import numpy as np

from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.interface import Choice, Noise, Policy, State
from policies.algorithms.situation import Situation
from policies.algorithms.tie_breaks import pick_evenly


@dataclass(frozen=True)
class Exploring:
    """Puts a random tip in the place of a share of the base's picks.

    It may be one that the base's playbook rules out, or a bad rule could never be found out.
    """

    base: Policy
    share: float = 0.7

    def start(self, n_users: int) -> State:
        return self.base.start(n_users)

    def choose(self, state: State, situation: Situation, eligible: Bools, noise: Noise) -> Choice:
        own = self.base.choose(state, situation, eligible, noise)
        whether, which = noise(2)
        position = np.where(whether < self.share, pick_evenly(eligible, which), own.position)
        unknown = np.full(len(position), np.nan)
        return Choice(position, unknown, unknown, own.ok)

    def learn(self, state: State, situation: Situation, position: Ints, reward: Floats, ok: Bools) -> Bools:
        return self.base.learn(state, situation, position, reward, ok)
