"""All that a policy may know when it picks a tip."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from oo_admin.kernels.kernel import kernel
from policies.algorithms.arrays import Bools, Floats, Ints, places_of
from policies.algorithms.feature_list import AGE_CAP_DAYS

# The attribute that holds each default feature.
_ATTRIBUTES = {
    "hour": "hour",
    "weekday": "weekday",
    "priority": "priority",
    "overdue": "overdue",
    "age": "age_days",
}


def _sin_cos_table(period: int) -> Floats:
    angles = 2 * np.pi * np.arange(period) / period
    return np.stack([np.sin(angles), np.cos(angles)])


# [sine or cosine, hour or weekday]
_HOUR_WAVES = _sin_cos_table(24)
_WEEKDAY_WAVES = _sin_cos_table(7)


@dataclass(frozen=True)
class Situation:
    """The time for each user, and the facts about each of their candidates.

    >>> monday = Situation(
    ...     hour=np.array([9]), weekday=np.array([0]),
    ...     priority=np.array([[4]]), overdue=np.array([[False]]), age_days=np.array([[15.0]]),
    ... )
    >>> monday.task_terms[:, 0, 0].tolist()
    [0.0, 0.5, 1.0]
    """

    hour: Ints  # [user], 0 to 23
    weekday: Ints  # [user], 0 is Monday
    priority: Ints  # [candidate, user], 1 to 4, where 4 is the most urgent
    overdue: Bools  # [candidate, user]
    age_days: Floats  # [candidate, user]
    # The id and title of each of a user's candidates. Only remote policies ask, so they are made on demand.
    tip_names: Callable[[int], list[tuple[str, str]]] | None = None
    # The declared features: [candidate, user] for a task's, or else [user]. Yes or no is a boolean, a number
    # is in its own unit, and a category is a place in its `levels`.
    features: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # A catalogue's actions have no priority, due date or age, so those three arrays mean nothing.
    is_catalogue: bool = False
    # Where users remember, the places that hold a candidate: [candidate, user]. A user with none gets no tip,
    # and whatever is picked for them is dropped. None means all of them.
    offered: Bools | None = None

    @classmethod
    def of(
        cls,
        shape: tuple[int, int],
        values: Mapping[str, NDArray[Any]],
        levels: Mapping[str, tuple[str, ...]],
    ) -> Self:
        """From features by name, for `shape` [candidate, user]. A default one left out is at its least."""
        defaults: dict[str, Any] = {
            **dict.fromkeys(("hour", "weekday"), np.zeros(shape[1], int)),
            "priority": np.ones(shape, int),
            "overdue": np.zeros(shape, bool),
            "age": np.zeros(shape),
        }
        return cls(
            **{attribute: values.get(name, defaults[name]) for name, attribute in _ATTRIBUTES.items()},
            features={name: each for name, each in values.items() if name not in defaults},
            levels=levels,
        )

    @property
    def gets_a_tip(self) -> Bools:
        """[user]"""
        return np.ones(len(self.hour), bool) if self.offered is None else np.asarray(self.offered.any(axis=0))

    def value(self, name: str) -> NDArray[Any]:
        """A feature by its name, whether default or declared."""
        values: NDArray[Any] = (
            getattr(self, _ATTRIBUTES[name]) if name in _ATTRIBUTES else self.features[name]
        )
        return values

    def has_level(self, name: str, level: str) -> Bools:
        """Where the category `name` is `level`."""
        places, levels = self.features[name], self.levels[name]
        return places == levels.index(level) if level in levels else np.zeros(places.shape, bool)

    @cached_property
    def task_terms(self) -> Floats:
        """Overdue, age and priority, each scaled to [0, 1]: [term, candidate, user]."""
        return _task_terms(self.overdue, self.age_days, self.priority, AGE_CAP_DAYS)[0]

    @cached_property
    def waves(self) -> Floats:
        """The sine and the cosine of the hour, and then of the weekday: [wave, user]."""
        return np.concatenate(
            [_HOUR_WAVES.take(self.hour, axis=1), _WEEKDAY_WAVES.take(self.weekday, axis=1)]
        )

    def narrowed_to(self, positions: Ints) -> "Situation":
        """The same moment with one candidate left for each user: the one at `positions` [user]."""
        places = places_of(positions[np.newaxis], len(self.hour))
        return Situation(
            self.hour,
            self.weekday,
            self.priority.take(places),
            self.overdue.take(places),
            self.age_days.take(places),
            features={
                name: each.take(places) if each.ndim == 2 else each for name, each in self.features.items()
            },
            levels=self.levels,
            is_catalogue=self.is_catalogue,
        )


@kernel(
    overdue="b1[candidate, user]",
    age_days="f8[candidate, user]",
    priority="f4[candidate, user]",
    oldest="f8",
    terms="makes f8[3, candidate, user]",
)
def _task_terms(
    users: range, overdue: Bools, age_days: Floats, priority: Ints, oldest: float, terms: Floats
) -> None:
    for candidate in range(len(overdue)):
        for u in users:
            terms[0, candidate, u] = overdue[candidate, u]
            terms[1, candidate, u] = min(age_days[candidate, u], oldest) * (1 / oldest)
            terms[2, candidate, u] = (priority[candidate, u] - 1.0) * (1 / 3)
