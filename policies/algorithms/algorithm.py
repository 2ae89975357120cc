"""The base of the algorithms that run in this process."""

from abc import ABC, abstractmethod
from typing import ClassVar

from pydantic import BaseModel, ConfigDict

from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.feature_list import DEFAULT_FEATURES
from policies.algorithms.features import Features, FeatureSet, TermSet
from policies.algorithms.interface import Choice, Noise, State
from policies.algorithms.situation import Situation


class Parameters(BaseModel):
    """An algorithm's settings. A subclass declares them as fields, with their bounds."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class FixedRule(Parameters, ABC):
    """An algorithm that reads the situation directly and never learns.

    A subclass has a `label` for pages, a pydantic field for each parameter, and `choose`. It names the
    features that it `reads`, unless they are the default five.

    >>> class OldestFirst(FixedRule):
    ...     label = "Oldest first"
    ...     def choose(self, state, situation, eligible, noise):
    ...         return greedy(situation.age_days, eligible, noise(1)[0])
    >>> OldestFirst().start(n_users=3)
    {}
    """

    label: ClassVar[str]
    reads: ClassVar[tuple[str, ...]] = tuple(DEFAULT_FEATURES)

    def start(self, n_users: int) -> State:
        return {}

    @abstractmethod
    def choose(self, state: State, situation: Situation, eligible: Bools, noise: Noise) -> Choice:
        """Pick among the `eligible` [candidate, user], taking chance only from `noise`."""

    def learn(self, state: State, situation: Situation, position: Ints, reward: Floats, ok: Bools) -> Bools:
        return ok


class Learner(Parameters, ABC):
    """An algorithm that learns from features, whichever set they come from.

    A subclass has a `label` for pages, a pydantic field for each parameter, and the three methods.

    >>> class Follower(Learner):
    ...     label = "Follower"
    ...     def start(self, n_features, n_users):
    ...         return {"weights": np.zeros((n_features, n_users))}
    ...     def choose(self, state, features, eligible, noise):
    ...         return greedy(features.dot(state["weights"]), eligible, noise(1)[0])
    ...     def learn(self, state, features, reward, ok):
    ...         state["weights"] += np.where(ok, reward * features, 0)
    >>> Follower().start(n_features=5, n_users=3)["weights"].shape
    (5, 3)
    """

    label: ClassVar[str]

    @abstractmethod
    def start(self, n_features: int, n_users: int) -> State:
        """An entry named `weights` [feature, user] is shown as what the policy learned."""

    @abstractmethod
    def choose(self, state: State, features: Features, eligible: Bools, noise: Noise) -> Choice:
        """Pick among the `eligible` [candidate, user]."""

    @abstractmethod
    def learn(self, state: State, features: Floats, reward: Floats, ok: Bools) -> None:
        """`features` is the chosen tip's, [feature, user]. Users not marked `ok` must not change."""


class LearningPolicy:
    """A learner on a feature set or on terms. Choosing and learning share the one encoding."""

    def __init__(self, learner: Learner, feature_set: FeatureSet | TermSet) -> None:
        self.learner = learner
        self.feature_set = feature_set

    def start(self, n_users: int) -> State:
        return self.learner.start(len(self.feature_set.names), n_users)

    def choose(self, state: State, situation: Situation, eligible: Bools, noise: Noise) -> Choice:
        return self.learner.choose(state, self.feature_set.encode(situation), eligible, noise)

    def learn(self, state: State, situation: Situation, position: Ints, reward: Floats, ok: Bools) -> Bools:
        self.learner.learn(state, self.feature_set.encode_picks(situation, position), reward, ok)
        return ok
