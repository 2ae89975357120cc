"""Softmax exploration over a linear model that is fitted by gradient steps."""

import numpy as np
from pydantic import Field

from policies.plugin import Bools, Choice, Features, Floats, Learner, Noise, State


class Softmax(Learner):
    label = "Softmax"

    step: float = Field(
        default=0.5, ge=0, le=1, title="Step", description="How far one reward moves the fit."
    )
    temperature: float = Field(
        default=0.1, ge=0.001, le=100, title="Temperature", description="Higher picks more evenly."
    )

    def start(self, n_features: int, n_users: int) -> State:
        return {"weights": np.zeros((n_features, n_users))}

    def choose(self, state: State, features: Features, eligible: Bools, noise: Noise) -> Choice:
        scores = features.dot(state["weights"])  # [candidate, user]
        logits = np.where(eligible, scores / self.temperature, -np.inf)
        odds = np.exp(logits - logits.max(axis=0))
        reached = odds.cumsum(axis=0)
        position = (reached < noise(1)[0] * reached[-1]).sum(axis=0)
        chosen = position, np.arange(len(position))
        return Choice(
            position, scores[chosen], odds[chosen] / reached[-1], np.ones(len(position), dtype=bool)
        )

    def learn(self, state: State, features: Floats, reward: Floats, ok: Bools) -> None:
        surprise = np.where(ok, reward - (state["weights"] * features).sum(axis=0), 0)
        state["weights"] += self.step * surprise * features / (features**2).sum(axis=0)
