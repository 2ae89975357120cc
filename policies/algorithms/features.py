"""How a situation becomes the numbers that a linear policy weighs: a feature set, or its own terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from policies.algorithms.arrays import Floats
from policies.algorithms.feature_list import Feature
from policies.algorithms.situation import Situation
from policies.algorithms.terms import FRESH_DAYS, HOUR_WAVES, WEEKDAY_WAVES, parse_term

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
        intercept, slopes = self._intercepts_and_slopes(weights[np.newaxis])
        products: Floats = np.einsum("tu,tcu->cu", slopes[0], self.own)
        products += intercept
        return products

    def squared_norm(self, matrix: Floats) -> Floats:
        """|Mx|² for `matrix` [row, feature, user]: [candidate, user]."""
        intercepts, slopes = self._intercepts_and_slopes(matrix)
        inner = np.einsum("stu,tcu->scu", np.einsum("rsu,rtu->stu", slopes, slopes), self.own)
        inner += 2 * np.einsum("ru,rtu->tu", intercepts, slopes)[:, np.newaxis]
        norms: Floats = np.einsum("tcu,tcu->cu", inner, self.own)
        norms += np.einsum("ru,ru->u", intercepts, intercepts)
        return np.abs(norms, out=norms)

    def _intercepts_and_slopes(self, matrix: Floats) -> tuple[Floats, Floats]:
        """Each row's product with x, as an intercept [row, user] and slopes on `own` [row, term, user]."""
        own_end, shared_end = self.own_at + len(self.own), len(self.own) + len(self.shared)
        intercepts = np.einsum("rsu,su->ru", matrix[:, : self.own_at], self.shared[: self.own_at])
        if shared_end > own_end:
            intercepts += np.einsum("rsu,su->ru", matrix[:, own_end:shared_end], self.shared[self.own_at :])
        slopes = matrix[:, self.own_at : own_end]
        if self.crossed:
            crosses = matrix[:, shared_end:].reshape(len(matrix), -1, *slopes.shape[1:])
            slopes = slopes + np.einsum("rstu,su->rtu", crosses, self.shared[:-1])
        return intercepts, slopes


class _Unfactored(Features):
    """Every feature is in `own`, of which there may be many more than candidates."""

    def values(self) -> Floats:
        return self.own.copy()

    def squared_norm(self, matrix: Floats) -> Floats:
        products = np.einsum("rfu,fcu->rcu", matrix, self.own)
        norms: Floats = np.einsum("rcu,rcu->cu", products, products)
        return norms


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


@dataclass(frozen=True)
class FeatureSet:
    """A named list of terms of the default features. It gives what a `TermSet` would, in less time."""

    description: str
    weekday: bool = False
    crossed: bool = False
    fresh: bool = False

    @property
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
        shared = [HOUR_WAVES.take(situation.hour, axis=1)]
        if self.weekday:
            shared.append(WEEKDAY_WAVES.take(situation.weekday, axis=1))
        if self.crossed:
            shared.append(np.ones((1, len(situation.hour))))
        own = situation.task_terms
        if self.fresh:
            own = np.concatenate([own, [situation.age_days < FRESH_DAYS]])
        return Features(own, np.concatenate(shared), len(HOUR_TERMS), self.crossed)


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
