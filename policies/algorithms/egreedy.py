"""ε-greedy: the best predicted tip, or with probability ε any tip.

It never stops exploring, which costs reward, and gives every tip a known chance, which makes its logs
good for judging other policies.
"""

import numpy as np
from pydantic import Field

from policies.algorithms.arrays import Bools, at
from policies.algorithms.features import Features
from policies.algorithms.interface import Choice, Noise, State
from policies.algorithms.ridge import RidgeLearner
from policies.algorithms.tie_breaks import best, count, pick_evenly


class EpsilonGreedy(RidgeLearner):
    label = "ε-greedy"

    epsilon: float = Field(
        default=0.1, ge=0, le=1, title="ε", description="The share of tips that are picked at random."
    )

    def choose(self, state: State, features: Features, eligible: Bools, noise: Noise) -> Choice:
        scores = features.dot(state["weights"])
        tied = best(scores, eligible)
        whether, which = noise(2)
        position = pick_evenly(tied | (eligible & (whether < self.epsilon)), which)
        propensity = self.epsilon / count(eligible) + (1 - self.epsilon) * at(tied, position) / count(tied)
        return Choice(position, at(scores, position), propensity, np.ones(len(position), dtype=bool))
