"""Each user's waiting tasks, under each policy. What arrives is the same under all of them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from policies.algorithms.arrays import Bools, Floats, Ints
from simulations.engine.draws import Draws, weighted
from simulations.engine.world import World
from simulations.records.backlog import Backlog
from simulations.records.tasks import AGE_SHIFT, AGE_STEP_DAYS, AGE_STEPS, OVERDUE_SHIFT, Tasks, tip_number

# As the round in which a slot's task wakes: there is no task.
_EMPTY = np.iinfo(np.int16).max
_AGE_AND_OVERDUE = np.uint16((AGE_STEPS - 1) << AGE_SHIFT | 1 << OVERDUE_SHIFT)


class Backlogs:
    """Arrays are [policy, slot, user]. Rounds count from the start of the history, and so do days."""

    def __init__(self, world: World, backlog: Backlog, n_policies: int) -> None:
        self._world, self._backlog = world, backlog
        shape = n_policies, backlog.cap, len(world.users)
        self.numbers = np.zeros(shape, np.uint32)  # see `tip_number`
        self._facts = np.zeros(shape, np.uint16)  # a task's code, without its age and whether it is overdue
        self._born = np.zeros(shape, np.float32)
        self._due = np.zeros(shape, np.float32)
        self._wakes = np.full(shape, _EMPTY, np.int16)
        own = {name: each for name, each in world.features.codes(0).items() if each.ndim == 2}
        self.codes = {name: np.zeros(shape, each.dtype) for name, each in own.items()}
        self.turned_away = np.zeros((n_policies, len(world.users)), np.int32)

        self._arrivals = Draws(world.seed, "arrivals", world.users)
        self._due_dates = Draws(world.seed, "due dates", world.users)
        self._chances = _poisson(backlog.arrivals_per_round, backlog.cap)
        kinds = world.scenario.tasks
        self._half_lives = np.array([kind.due_after_days for kind in kinds])
        self._with_due_date = np.array([kind.share_with_due_date for kind in kinds])

    def arrays(self) -> dict[str, NDArray[Any]]:
        named: dict[str, NDArray[Any]] = {
            "facts": self._facts,
            "born": self._born,
            "due": self._due,
            "wakes": self._wakes,
        }
        named |= {"numbers": self.numbers, "turned away": self.turned_away}
        return named | {f"feature {name}": each for name, each in self.codes.items()}

    def awake(self, elapsed: int) -> Bools:
        return self._wakes <= elapsed

    def tasks(self, elapsed: int) -> Ints:
        """Their codes as they stand in this round."""
        today = np.float32(elapsed * self._backlog.round_days)
        # The margin keeps a whole number of steps from being rounded down to the one before.
        steps = np.minimum(
            (today + np.float32(1e-3) - self._born) * np.float32(1 / AGE_STEP_DAYS), AGE_STEPS - 1
        )
        codes: Ints = steps.astype(np.uint16) << AGE_SHIFT
        codes |= (self._due <= today).view(np.uint8) << OVERDUE_SHIFT
        codes |= self._facts
        return codes

    def sizes_and_ages(self, elapsed: int) -> tuple[Ints, Floats]:
        """How many tasks wait or rest, and the sum of their ages in days: each [policy, user]."""
        held = self._wakes != _EMPTY
        sizes = held.view(np.uint8).sum(axis=1, dtype=np.uint8)
        return sizes, sizes * np.float32(elapsed * self._backlog.round_days) - (self._born * held).sum(axis=1)

    def settle(self, elapsed: int, shown: tuple[Ints, ...], done: Bools, snoozed: Bools) -> None:
        """`shown` indexes the tasks that were shown, and the rest say how each fared."""
        self._wakes[shown] = np.select(
            [done, snoozed], [_EMPTY, min(elapsed + self._backlog.rest_rounds, _EMPTY - 1)], 0
        )

    def receive(self, elapsed: int, present: Bools) -> tuple[Ints, ...]:
        """Add what arrives for this round, and give the slots that it filled. `present` is [policy, user].

        The first round brings tasks of every age, as a scenario without a backlog would draw them.
        """
        world, today = self._world, elapsed * self._backlog.round_days
        counts = np.full(len(world.users), self._backlog.at_first)
        if elapsed:
            counts = weighted(self._chances, self._arrivals.uniform(elapsed, 1)[0])
        most = max(int(counts.max()), 1)
        # One entry for each new task.
        new = places, users = np.nonzero(np.arange(most)[:, np.newaxis] < counts)
        drawn = world.fresh_tasks(elapsed, most).codes[new]
        tasks = Tasks(drawn & ~_AGE_AND_OVERDUE if elapsed else drawn)
        due = today + self._days_until_due(tasks, self._due_dates.uniform(elapsed, most)[new])

        # A round's first task takes the first free slot, its second the second, and so on.
        slots, free_so_far = np.zeros((2, len(self._wakes), len(users)), np.uint8)
        for is_free in (self._wakes == _EMPTY).take(users, axis=2).transpose(1, 0, 2):
            free_so_far += is_free
            slots += free_so_far <= places.astype(np.uint8)
        has_room = slots < self._backlog.cap
        policy, task = np.nonzero(~has_room & present[:, users])
        np.add.at(self.turned_away, (policy, users[task]), 1)

        policy, task = np.nonzero(has_room)
        filled = policy, slots[policy, task], users[task]
        self._facts[filled] = (drawn & ~_AGE_AND_OVERDUE)[task]
        self._born[filled] = (today - tasks.age_days)[task]
        self._due[filled], self._wakes[filled] = due[task], 0
        self.numbers[filled] = tip_number(elapsed, places[task])
        if self.codes:
            codes = world.features.codes(elapsed, most)
            for name, each in self.codes.items():
                each[filled] = codes[name][new][task]
        return filled

    def _days_until_due(self, task: Tasks, uniform: Floats) -> Floats:
        """A due date has a half-life, so that the overdue share by age is what the scenario states."""
        half_life, share = self._half_lives[task.priority - 1], self._with_due_date[task.priority - 1]
        still_to_come = share * 0.5 ** (task.age_days / half_life)
        # Given that it is not overdue yet.
        chance = still_to_come / np.maximum(1 - share + still_to_come, 1e-300)
        days = np.where(uniform < chance, half_life * np.log2(np.maximum(chance, uniform) / uniform), np.inf)
        return np.where(task.overdue, 0, days)


def _poisson(mean: float, most: int) -> Floats:
    """The chance of each count, where `most` stands for that many or more."""
    chances = [math.exp(-mean) * mean**count / math.factorial(count) for count in range(most)]
    return np.array([*chances, max(1 - sum(chances), 0)])
