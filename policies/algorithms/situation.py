"""All that a policy may know when it picks a tip."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from policies.algorithms.arrays import Bools, Floats, Ints, at

AGE_CAP_DAYS = 30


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

    @cached_property
    def task_terms(self) -> Floats:
        """Overdue, age and priority, each scaled to [0, 1]: [term, candidate, user]."""
        terms = np.empty((3, *self.priority.shape))
        terms[0] = self.overdue
        terms[1] = np.minimum(self.age_days, AGE_CAP_DAYS)
        terms[1] *= 1 / AGE_CAP_DAYS
        terms[2] = self.priority - 1
        terms[2] *= 1 / 3
        return terms

    def narrowed_to(self, positions: Ints) -> "Situation":
        """The same moment with one candidate left for each user: the one at `positions` [user]."""
        chosen = positions[np.newaxis]
        return Situation(
            self.hour,
            self.weekday,
            at(self.priority, chosen),
            at(self.overdue, chosen),
            at(self.age_days, chosen),
        )
