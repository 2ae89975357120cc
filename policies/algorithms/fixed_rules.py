"""Policies that learn nothing, which a learning policy has to beat to be worth its keep."""

import numpy as np

from policies.algorithms.algorithm import FixedRule
from policies.algorithms.arrays import Bools
from policies.algorithms.interface import Choice, Noise, State
from policies.algorithms.situation import Situation
from policies.algorithms.tie_breaks import greedy


class PriorityFirst(FixedRule):
    label = "Priority first"
    reads = ("priority",)

    def choose(self, state: State, situation: Situation, eligible: Bools, noise: Noise) -> Choice:
        return greedy(situation.priority.astype(float), eligible, noise(1)[0])


class Random(FixedRule):
    label = "Random"
    reads = ()

    def choose(self, state: State, situation: Situation, eligible: Bools, noise: Noise) -> Choice:
        return greedy(np.zeros(eligible.shape), eligible, noise(1)[0])
