"""`times_shown` and `fatigue`, for each user under each policy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from policies.algorithms.arrays import Bools, Ints
from policies.algorithms.memory import FATIGUE, MOST_TIMES_SHOWN, TIMES_SHOWN, fatigue_after
from policies.algorithms.rewards import Action
from simulations.engine.world import World


class Recall:
    def __init__(self, world: World, n_policies: int) -> None:
        self.fatigue = np.zeros((n_policies, len(world.users)))
        self.times_shown = np.zeros((n_policies, world.tasks_per_round, len(world.users)), np.uint8)
        # Otherwise every round's tasks are new.
        self._tasks_last = bool(world.scenario.backlog or world.scenario.actions)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {FATIGUE: self.fatigue, TIMES_SHOWN: self.times_shown}

    def values(self, policy: int) -> dict[str, NDArray[Any]]:
        return {name: each[policy].copy() for name, each in self.arrays().items()}

    def note(self, position: Ints, action: Ints, shown: Bools) -> tuple[Ints, Ints, Ints]:
        """A round's tips: [policy, user], or one row for all policies. Gives their policy, place and user."""
        dismissed = (action == Action.DISMISS.value).astype(float)
        self.fatigue[:] = np.where(shown, fatigue_after(self.fatigue, dismissed), self.fatigue)
        policy, user = np.nonzero(np.broadcast_to(shown, self.fatigue.shape))
        tips = policy, np.broadcast_to(position, self.fatigue.shape)[policy, user], user
        if self._tasks_last:
            self.times_shown[tips] = np.minimum(self.times_shown[tips] + 1, MOST_TIMES_SHOWN)
        return tips
