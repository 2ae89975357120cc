"""How a situation becomes the numbers that a linear policy weighs: a feature set, or its own terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from policies.algorithms import products
from policies.algorithms.arrays import Floats, Ints
from policies.algorithms.feature_list import Feature
from policies.algorithms.situation import Situation
from policies.algorithms.terms import FRESH_DAYS, parse_term

TASK_TERMS = ("overdue", "age", "priority")
HOUR_TERMS = ("hour sin", "hour cos")
WEEKDAY_TERMS = ("weekday sin", "weekday cos")


@dataclass(frozen=True)
class Features:
    """Every candidate's features, kept as factors: most are the same for all of a user's candidates.

    In order, they are `shared[:own_at]`, `own`, the rest of `shared` and, if `crossed`, each shared
    feature but the last (the bias) times each own one.

    >>> features = Features(own=np.array([[[0.0], [1.0]]]), shared=np.array([[0.5]]))
    >>> features.dot(weights=np.array([[2.0], [1.0]])).tolist()  # two candidates of one user
    [[0.5], [2.5]]
    """

    own: Floats  # [term, candidate, user]
    shared: Floats  # [term, user]
    own_at: int = 0
    crossed: bool = False

    def values(self) -> Floats:
        """[feature, candidate, user]"""
        shared = self.shared[:, np.newaxis].repeat(self.own.shape[1], axis=1)
        parts = [shared[: self.own_at], self.own, shared[self.own_at :]]
        if self.crossed:
            parts += [time * self.own for time in shared[:-1]]
        return np.concatenate(parts)

    def with_constant(self) -> "Features":
        """With one more feature at the end, which is always 1."""
        ones = np.ones((1, *self.own.shape[1:]))
        if self.crossed or not len(self.shared):
            return _Unfactored(np.concatenate([self.values(), ones]), self.shared[:0])
        return replace(self, shared=np.concatenate([self.shared, ones[:, 0]]))

    def dot(self, weights: Floats) -> Floats:
        """w·x for `weights` [feature, user]: [candidate, user]."""
        return products.dot(self._fitting(weights), self.own, self.shared, self.own_at)[0]

    def squared_norm(self, matrix: Floats) -> Floats:
        """|Mx|² for `matrix` [row, feature, user]: [candidate, user]."""
        return products.factored_norms(self._fitting(matrix), self.own, self.shared, self.own_at)[0]

    def _fitting(self, weights: Floats) -> Floats:
        """Without any spare ones at the end. A kernel would read past the end of too few."""
        n_own, n_shared = len(self.own), len(self.shared)
        n_features = n_own + n_shared + self.crossed * n_own * max(n_shared - 1, 0)
        if weights.shape[-2:-1] < (n_features,) or not 0 <= self.own_at <= n_shared:
            raise ValueError(f"Weights of the shape {weights.shape} do not fit {n_features} features.")
        return weights[..., :n_features, :]


class _Unfactored(Features):
    """Every feature is in `own`, of which there may be many more than candidates."""

    def values(self) -> Floats:
        return self.own.copy()

    def squared_norm(self, matrix: Floats) -> Floats:
        return products.plain_norms(matrix, self.own)[0]


class TermSet:
    """Any terms of these `features`, which include the default ones. Raises `TermError`."""

    def __init__(self, names: Sequence[str], features: Mapping[str, Feature]) -> None:
        self.names = tuple(names)
        self.terms = [parse_term(name, features) for name in names]

    @property
    def reads(self) -> set[str]:
        return {name for term in self.terms for name in term.features}

    def encode(self, situation: Situation) -> Features:
        values = np.empty((len(self.terms), *situation.priority.shape))
        for row, term in zip(values, self.terms, strict=True):
            row[...] = term.values(situation)
        return _Unfactored(values, np.empty((0, values.shape[-1])))

    def encode_picks(self, situation: Situation, position: Ints) -> Floats:
        """The features of each user's candidate at `position` [user]: [feature, user]."""
        return self.encode(situation.narrowed_to(position)).own[:, 0]


@dataclass(frozen=True)
class FeatureSet:
    """A named list of terms of the default features. It gives what a `TermSet` would, in less time."""

    description: str
    weekday: bool = False
    crossed: bool = False
    fresh: bool = False

    @cached_property
    def names(self) -> tuple[str, ...]:
        own = (*TASK_TERMS, "fresh") if self.fresh else TASK_TERMS
        names = (*HOUR_TERMS, *own, *(WEEKDAY_TERMS if self.weekday else ()))
        if not self.crossed:
            return names
        times = [name for name in names if name not in own]
        return (*names, "bias", *(f"{time} × {task}" for time in times for task in own))

    @property
    def reads(self) -> set[str]:
        return {"hour", *TASK_TERMS, *(["weekday"] if self.weekday else [])}

    def encode(self, situation: Situation) -> Features:
        return Features(self._own(situation), self._shared(situation), len(HOUR_TERMS), self.crossed)

    def encode_picks(self, situation: Situation, position: Ints) -> Floats:
        """The features of each user's candidate at `position` [user]: [feature, user]."""
        own, shared = self._own(situation), self._shared(situation)
        return products.picks(own, shared, len(HOUR_TERMS), position, feature=len(self.names))[0]

    def _own(self, situation: Situation) -> Floats:
        own = situation.task_terms
        return np.concatenate([own, [situation.age_days < FRESH_DAYS]]) if self.fresh else own

    def _shared(self, situation: Situation) -> Floats:
        waves = situation.waves[: None if self.weekday else len(HOUR_TERMS)]
        return np.concatenate([waves, np.ones((1, len(situation.hour)))]) if self.crossed else waves.copy()


FEATURE_SETS = {
    "base": FeatureSet("The hour, and the task's overdue flag, age and priority."),
    "weekday": FeatureSet("The base features and the weekday.", weekday=True),
    "crossed": FeatureSet(
        "The weekday features, a bias, and hour and weekday multiplied by each task feature, "
        "so that the ranking can change with the time.",
        weekday=True,
        crossed=True,
    ),
    "detailed": FeatureSet(
        "The crossed features, and whether the task is new. Made for trained policies: "
        "it has too many weights to learn from one user.",
        weekday=True,
        crossed=True,
        fresh=True,
    ),
}
