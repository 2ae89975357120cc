"""LinUCB (Li, Chu, Langford and Schapire, 2010), with one model per user shared by all tips.

It picks the tip whose reward could plausibly be highest. Apart from ties it is deterministic, so its
logs say nothing about the tips that it passed over.
"""

import numpy as np
from pydantic import Field

from policies.algorithms.arrays import Bools
from policies.algorithms.features import Features
from policies.algorithms.interface import Choice, Noise, State
from policies.algorithms.ridge import RidgeLearner
from policies.algorithms.tie_breaks import greedy


class LinUCB(RidgeLearner):
    label = "LinUCB"

    alpha: float = Field(
        default=1.0, ge=0, le=1e6, title="α", description="How much the policy favours what it is unsure of."
    )

    def choose(self, state: State, features: Features, eligible: Bools, noise: Noise) -> Choice:
        features = self._with_intercept(features)
        scores = features.squared_norm(state["root"])
        np.sqrt(scores, out=scores)
        scores *= self.alpha
        scores += features.dot(state["weights"])
        return greedy(scores, eligible, noise(1)[0])
