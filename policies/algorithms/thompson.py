"""Linear Thompson sampling (Agrawal and Goyal, 2013).

It draws weights from N(θ, α²A⁻¹) and acts as if they were true. The chance of a pick has no closed
form, so its events carry no propensity.
"""

from dataclasses import replace

import numpy as np
from pydantic import Field

from policies.algorithms.arrays import Bools, Floats
from policies.algorithms.features import Features
from policies.algorithms.interface import Choice, Noise, State
from policies.algorithms.ridge import RidgeLearner
from policies.algorithms.tie_breaks import greedy


def normals(noise: Noise, n: int) -> Floats:
    """n standard normal numbers a user, by the Box–Muller transform."""
    pairs = (n + 1) // 2
    radius = np.sqrt(-2 * np.log(noise(pairs)))
    angle = (2 * np.pi * noise(pairs)).astype(np.float32)
    return np.concatenate([radius * np.cos(angle), radius * np.sin(angle)])[:n]


class Thompson(RidgeLearner):
    label = "Thompson sampling"

    alpha: float = Field(
        default=0.5, ge=0, le=1e6, title="α", description="How widely the weights are drawn around the fit."
    )

    def choose(self, state: State, features: Features, eligible: Bools, noise: Noise) -> Choice:
        features = self._with_intercept(features)
        deviation = np.einsum("gfu,gu->fu", state["root"], normals(noise, len(state["root"])))
        choice = greedy(features.dot(state["weights"] + self.alpha * deviation), eligible, noise(1)[0])
        return replace(choice, propensity=np.full(len(choice.position), np.nan))
