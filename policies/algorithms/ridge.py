"""One ridge regression per user, updated a reward at a time.

With A = λI + Σxxᵀ, the state is the weights A⁻¹Σrx and a `root` R with RᵀR = A⁻¹. Updating R is
Potter's square-root form of the Sherman–Morrison formula: rounding cannot make a variance negative,
and Thompson sampling gets its covariance factor without a decomposition.
"""

from abc import ABC

import numpy as np
from pydantic import Field

from policies.algorithms import kalman
from policies.algorithms.algorithm import Learner
from policies.algorithms.arrays import Bools, Floats
from policies.algorithms.features import Features
from policies.algorithms.interface import State

# At 0 these are off, and are left out of a policy's parameters.
OPTIONS = ("intercept", "forgetting")


class RidgeLearner(Learner, ABC):
    forgetting: float = Field(
        default=0.0,
        ge=0,
        le=1,
        exclude_if=lambda share: not share,
        title="Forgetting",
        description="The share of what was learned that fades at each reward. Try 0.02 where tastes drift.",
    )
    intercept: float = Field(
        default=0.0,
        ge=0,
        le=1000,
        exclude_if=lambda size: not size,
        title="Intercept",
        description="Learns each user's usual reward apart from their taste. "
        "0 is off, and at 1 it is as free as any other weight.",
    )
    ridge: float = Field(
        default=1.0,
        ge=1e-9,
        le=1e9,
        title="λ",
        description="How strongly weights are held near zero until rewards say otherwise.",
    )

    def start(self, n_features: int, n_users: int) -> State:
        root = self._first_root(n_features)
        return {
            "weights": np.zeros((len(root), n_users)),
            "root": np.repeat(root[:, :, np.newaxis], n_users, axis=2),
        }

    def _first_root(self, n_features: int) -> Floats:
        sizes = [1.0] * n_features + [self.intercept] * bool(self.intercept)
        root: Floats = np.diag(sizes) / np.sqrt(self.ridge)
        return root

    def _with_intercept(self, features: Features) -> Features:
        return features.with_constant() if self.intercept else features

    def learn(self, state: State, features: Floats, reward: Floats, ok: Bools) -> None:
        weights, root, n_features = state["weights"], state["root"], len(features)
        if self.intercept:
            features = np.concatenate([features, np.ones((1, len(ok)))])
        if not ok.all():
            features, reward = features * ok, np.where(ok, reward, 0)
        kalman.correct(weights, features, reward, *kalman.observe(root, features))
        if self.forgetting:
            weights *= 1 - self.forgetting * ok
            kalman.loosen(root, np.square(self._first_root(n_features)), self.forgetting, ok)
