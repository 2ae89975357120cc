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
from simulations.records.tasks import AGE_STEP_DAYS, AGE_STEPS, TITLE_SHIFT, Tasks, pack, title_table

FIRST_HOUR, LAST_HOUR = 6, 22


@dataclass(frozen=True)
class Scene:
    """One round of the world."""

    round: int  # below 0 in the history
    situation: Situation
    tasks: Tasks  # [candidate, user]
    luck: Floats  # [2, user]: for the action and for the dwell, whichever tip is picked
    codes: dict[str, Ints]  # of the drawn features, as events store them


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
        self.tasks_per_round = len(scenario.actions) or tasks_per_round
        self.sample = sample
        weights = np.array([persona.weight for persona in scenario.personas])
        self.personas = weighted(weights, Draws(seed, "persona", users).uniform(0, 1)[0])

        self._moments = Draws(seed, "moment", users)
        self._tasks = Draws(seed, "tasks", users)
        self._luck = Draws(seed, "luck", users, sample)
        self._task_codes = task_codes(scenario.tasks) if scenario.tasks else None
        self.features = FeatureDraws(scenario, seed, users, self.personas, self.tasks_per_round)
        self._codebook = Codebook(scenario)

    def rounds_before(self, round_: int) -> int:
        """With the history's. Draws are addressed by this."""
        return self.history_rounds + round_

    def has_changed(self, round_: int) -> bool:
        """Whether personas have their later preferences by now."""
        return self.rounds_before(round_) >= self.scenario.change_at * self.rounds_before(self.n_rounds)

    def scene(self, round_: int) -> Scene:
        elapsed = self.rounds_before(round_)
        hour, weekday, first_title = self._moments.shorts(elapsed, 3)
        tasks, codes = self._tasks_of(elapsed, first_title), self.features.codes(elapsed)
        situation = self._codebook.situation(
            FIRST_HOUR + _integers_below(LAST_HOUR - FIRST_HOUR + 1, hour),
            _integers_below(7, weekday),
            tasks,
            codes,
        )
        situation = replace(situation, tip_names=partial(self._tip_names, round_, tasks))
        return Scene(round_, situation, tasks, self._luck.uniform(elapsed, 2), codes)

    def _tasks_of(self, elapsed: int, first_title: Ints) -> Tasks:
        slots = np.arange(self.tasks_per_round, dtype=np.uint16)[:, np.newaxis]
        if self._task_codes is None:
            return Tasks((slots << TITLE_SHIFT).repeat(len(self.users), axis=1))
        codes = self._task_codes.take(self._tasks.shorts(elapsed, self.tasks_per_round))
        # Consecutive slots keep a title from showing twice in a round, while the titles last.
        codes |= (first_title + slots) << TITLE_SHIFT
        return Tasks(codes)

    def _tip_names(self, round_: int, tasks: Tasks, user: int) -> list[tuple[str, str]]:
        """As the run's events will show them."""
        prefix = f"u{self.users[user]}-r{round_}-t"
        titles = Tasks(tasks.codes[:, user]).title_index.tolist()
        return [(f"{prefix}{position}", self._titles[title]) for position, title in enumerate(titles)]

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
