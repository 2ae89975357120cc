"""One ridge regression per user, updated a reward at a time.

With A = λI + Σxxᵀ, the state is the weights A⁻¹Σrx and a `root` R with RᵀR = A⁻¹. Updating R is
Potter's square-root form of the Sherman–Morrison formula: rounding cannot make a variance negative,
and Thompson sampling gets its covariance factor without a decomposition.
"""

from abc import ABC

import numpy as np
from pydantic import Field

from policies.algorithms.algorithm import Learner
from policies.algorithms.arrays import Bools, Floats
from policies.algorithms.interface import State


class RidgeLearner(Learner, ABC):
    ridge: float = Field(
        default=1.0,
        ge=1e-9,
        le=1e9,
        title="λ",
        description="How strongly weights are held near zero until rewards say otherwise.",
    )

    def start(self, n_features: int, n_users: int) -> State:
        root = np.eye(n_features) / np.sqrt(self.ridge)
        return {
            "weights": np.zeros((n_features, n_users)),
            "root": np.repeat(root[:, :, np.newaxis], n_users, axis=2),
        }

    def learn(self, state: State, features: Floats, reward: Floats, ok: Bools) -> None:
        weights, root = state["weights"], state["root"]
        if not ok.all():
            features, reward = features * ok, np.where(ok, reward, 0)
        whitened = np.einsum("gfu,fu->gu", root, features)
        spread = 1 + np.einsum("gu,gu->u", whitened, whitened)
        direction = np.einsum("gfu,gu->fu", root, whitened)
        surprise = reward - np.einsum("fu,fu->u", weights, features)

        weights += direction * (surprise / spread)
        whitened /= spread + np.sqrt(spread)
        for row, factor in zip(root, whitened, strict=True):
            row -= factor * direction
