"""ε-greedy: the best predicted tip, or with probability ε any tip.

It never stops exploring, which costs reward, and gives every tip a known chance, which makes its logs
good for judging other policies.
"""

from pydantic import Field

from policies.algorithms.arrays import Bools
from policies.algorithms.features import Features
from policies.algorithms.interface import Choice, Noise, State
from policies.algorithms.ridge import RidgeLearner
from policies.algorithms.tie_breaks import mostly_greedy


class EpsilonGreedy(RidgeLearner):
    label = "ε-greedy"

    epsilon: float = Field(
        default=0.1, ge=0, le=1, title="ε", description="The share of tips that are picked at random."
    )

    def choose(self, state: State, features: Features, eligible: Bools, noise: Noise) -> Choice:
        scores = self._with_intercept(features).dot(state["weights"])
        return mostly_greedy(scores, eligible, self.epsilon, noise)
