"""What a scenario and a seed produce: each user's persona, and per round their time, tasks and luck."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial

import numpy as np

from policies.algorithms.arrays import Floats, Ints
from policies.algorithms.situation import Situation
from simulations.engine.draws import Draws, weighted
from simulations.engine.feature_draws import FeatureDraws
from simulations.records.feature_codes import Codebook
from simulations.records.scenario import Scenario, TaskKind
from simulations.records.tasks import (
    AGE_STEP_DAYS,
    AGE_STEPS,
    TITLE_SHIFT,
    Tasks,
    arrival_of,
    pack,
    title_table,
)

FIRST_HOUR, LAST_HOUR = 6, 22


@dataclass(frozen=True)
class Scene:
    """One round of the world."""

    round: int  # below 0 in the history
    situation: Situation
    tasks: Tasks  # [candidate, user]
    luck: Floats  # [2, user]: for the action and for the dwell, whichever tip is picked
    codes: dict[str, Ints]  # of the drawn features, as events store them
    numbers: Ints | None = None  # [candidate, user]: each task's `tip_number`, in a backlog
    # Where users remember, what each policy meets. The fields above then hold only what all of them share.
    views: tuple["Scene", ...] = ()

    def of(self, policy: int) -> "Scene":
        return self.views[policy] if self.views else self


class World:
    def __init__(
        self,
        scenario: Scenario,
        seed: int,
        users: Ints,
        n_rounds: int,
        tasks_per_round: int,
        sample: int = 0,
        history_rounds: int = 0,
    ) -> None:
        """`users` are indexes. Another `sample` meets the same users and tasks with other luck.

        A history comes before round 0. It and the rounds together are a longer world without one, renumbered.
        """
        self.scenario = scenario
        self.seed = seed
        self.users = users
        self.n_rounds = n_rounds
        self.history_rounds = history_rounds
        self.tasks_per_round = scenario.n_candidates(tasks_per_round)
        self.sample = sample
        weights = np.array([persona.weight for persona in scenario.personas])
        self.personas = weighted(weights, Draws(seed, "persona", users).uniform(0, 1)[0])

        self._moments = Draws(seed, "moment", users)
        self._tasks = Draws(seed, "tasks", users)
        self._luck = Draws(seed, "luck", users, sample)
        self._task_codes = task_codes(scenario.tasks) if scenario.tasks else None
        self.features = FeatureDraws(scenario, seed, users, self.personas, self.tasks_per_round)
        self.codebook = Codebook(scenario)

    def rounds_before(self, round_: int) -> int:
        """With the history's. Draws are addressed by this."""
        return self.history_rounds + round_

    def has_changed(self, round_: int) -> bool:
        """Whether personas have their later preferences by now."""
        return self.rounds_before(round_) >= self.scenario.change_at * self.rounds_before(self.n_rounds)

    def scene(self, round_: int, n_tasks: int | None = None) -> Scene:
        """With fresh tasks. Where users remember, a round is played from `Simulation.scene`."""
        elapsed, n_tasks = self.rounds_before(round_), n_tasks or self.tasks_per_round
        hour, weekday, first_title = self._moments.shorts(elapsed, 3)
        tasks, codes = self._tasks_of(elapsed, first_title, n_tasks), self.features.codes(elapsed, n_tasks)
        situation = self.codebook.situation(*self._time(elapsed, hour, weekday), tasks, codes)
        situation = replace(situation, tip_names=partial(self.tip_names, round_, tasks, None))
        return Scene(round_, situation, tasks, self._luck.uniform(elapsed, 2), codes)

    def fresh_tasks(self, elapsed: int, n_tasks: int) -> Tasks:
        return self._tasks_of(elapsed, self._moments.shorts(elapsed, 3)[2], n_tasks)

    def _time(self, elapsed: int, hour: Ints, weekday: Ints) -> tuple[Ints, Ints]:
        """From two 16-bit draws. Tasks that age need a clock, which passes over the nights."""
        n_hours = LAST_HOUR - FIRST_HOUR + 1
        if not (backlog := self.scenario.backlog):
            return FIRST_HOUR + _integers_below(n_hours, hour), _integers_below(7, weekday)
        days = self._first_moments + (elapsed + hour / (1 << 16)) * backlog.round_days
        whole_days, hours = np.divmod((days * n_hours).astype(np.intp), n_hours)
        return FIRST_HOUR + hours, whole_days % 7

    @cached_property
    def _first_moments(self) -> Floats:
        """When in the week each user starts, in days."""
        days: Floats = 7 * Draws(self.seed, "first moment", self.users).uniform(0, 1)[0]
        return days

    def _tasks_of(self, elapsed: int, first_title: Ints, n_tasks: int) -> Tasks:
        slots = np.arange(n_tasks, dtype=np.uint16)[:, np.newaxis]
        if self._task_codes is None:
            return Tasks((slots << TITLE_SHIFT).repeat(len(self.users), axis=1))
        codes = self._tasks.shorts(elapsed, n_tasks, self._task_codes)
        # Consecutive slots keep a title from showing twice in a round, while the titles last.
        codes |= (first_title + slots) << TITLE_SHIFT
        return Tasks(codes)

    def tip_names(self, round_: int, tasks: Tasks, numbers: Ints | None, user: int) -> list[tuple[str, str]]:
        """As the run's events will show them. A task in a backlog is named after the round it came in."""
        titles = [self._titles[title] for title in Tasks(tasks.codes[:, user]).title_index.tolist()]
        came, places = [round_] * len(titles), list(range(len(titles)))
        if numbers is not None:
            came, places = (each.tolist() for each in arrival_of(numbers[:, user], self.history_rounds))
        prefix = f"u{self.users[user]}"
        return [(f"{prefix}-r{r}-t{t}", title) for r, t, title in zip(came, places, titles, strict=True)]

    @cached_property
    def _titles(self) -> list[str]:
        return title_table(self.scenario.titles)


def _integers_below(limit: int, shorts: Ints) -> Ints:
    return (shorts.astype(np.intp) * limit) >> 16


@lru_cache(maxsize=8)
def task_codes(kinds: tuple[TaskKind, ...]) -> Ints:
    """The task that each 16-bit draw stands for, in proportion to the task's probability."""
    ages = np.arange(AGE_STEPS) * AGE_STEP_DAYS
    chances = np.empty((len(kinds), 2, AGE_STEPS))  # [priority, overdue, age]
    for priority, kind in enumerate(kinds):
        by_age = np.exp(-ages / kind.mean_age_days)
        overdue = kind.share_with_due_date * (1 - 0.5 ** (ages / kind.due_after_days))
        chances[priority] = kind.weight * by_age / by_age.sum() * np.stack([1 - overdue, overdue])
    cells = weighted(chances.ravel(), (np.arange(1 << 16) + 0.5) / (1 << 16))
    priorities, is_overdue, age_steps = np.unravel_index(cells, chances.shape)
    return pack(priorities + 1, is_overdue, age_steps)
