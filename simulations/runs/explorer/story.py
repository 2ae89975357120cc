"""One user's rounds under every policy."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from oo_admin.pages.charts import Figure, Line, line_chart
from policies.algorithms.feature_list import Value
from policies.algorithms.rewards import Action
from simulations.records.config import RunConfig
from simulations.records.events import MISSING, NO_TIP, Events
from simulations.records.feature_codes import Codebook
from simulations.records.scenario import Scenario
from simulations.records.tasks import TITLE_SHIFT, Tasks, title_table
from simulations.records.totals import curve_rounds
from simulations.runs.explorer.learning import WEEKDAYS
from simulations.runs.explorer.remembered import Remembered, StoryMemory


def task_values(scenario: Scenario, values: Mapping[str, Value]) -> dict[str, Value]:
    """Those that are a task's, but for a catalogue's `action`, which is its title."""
    return {name: values[name] for name, feature in scenario.features.items() if feature.of_task}


def moment_values(scenario: Scenario, values: Mapping[str, Value]) -> dict[str, Value]:
    """Those that are the moment's or the user's."""
    return {name: values[name] for name, feature in scenario.features.items() if not feature.of_task}


@dataclass(frozen=True)
class StoryTask:
    title: str
    priority: int | None  # None for an action of a catalogue, which has no age either
    overdue: bool
    age_days: float
    features: dict[str, Value]
    is_best: bool  # the oracle's pick, or its equal in all but the title
    picked_by: list[str]


@dataclass(frozen=True)
class StoryDecision:
    """Action, dwell and reward are None if it failed, and so is the tip if it failed before the pick."""

    tip: StoryTask | None
    action: str | None
    dwell_seconds: float | None
    reward: float | None
    total: float  # so far
    reason: str  # a model's, or why it gave no judgment
    memory: StoryMemory | None


@dataclass(frozen=True)
class StoryRound:
    number: int
    time: str
    features: dict[str, Value]
    candidates: list[StoryTask]
    best: StoryTask | None
    decisions: list[StoryDecision]  # in the order of `Story.columns`
    difference: float | None
    difference_so_far: float


class Story:
    """Differences are the challenger's from the baseline, over the rounds in which both got a reward."""

    def __init__(
        self,
        config: RunConfig,
        events: Events,
        user: int,
        challenger: int,
        reason: Callable[[int, int], str] = lambda round_, policy: "",
    ) -> None:
        """`user` counts from the start of the shard."""
        self._reason = reason
        self._config, self._events, self._user = config, events, user
        self._titles = title_table(config.scenario.titles)
        self._codebook = Codebook(config.scenario)
        bands = events.band[..., user]  # [policy, round]
        self._rewards = np.where(
            bands >= NO_TIP, np.nan, config.scenario.rewards.values.take(bands, mode="clip")
        )
        self._totals = np.nancumsum(self._rewards, axis=1)
        self._differences = self._rewards[challenger] - self._rewards[0]
        self._differences_so_far = np.nancumsum(self._differences)
        # The two being compared come first, since a wide table hides its last columns.
        order = (0, challenger, *range(len(config.policies)))
        self.columns = {policy: config.policies[policy].name for policy in order}
        self.persona = config.persona_names[events.persona[user]]
        self.remembered = Remembered(config, events, user) if events.memory else None
        self.n_rounds = self.remembered.n_rounds if self.remembered else config.n_rounds
        self.n_failures = int((bands == MISSING).sum())
        self.difference = float(self._differences_so_far[-1])
        self.lost_rounds: list[int] = np.flatnonzero(self._differences < 0).tolist()
        self.n_won = int((self._differences > 0).sum())

    def round(self, number: int) -> StoryRound:
        events, user = self._events, self._user
        values = self._values(number)
        candidates, best = self._candidates(number, values), events.best[number, user]
        difference = float(self._differences[number])
        return StoryRound(
            number,
            f"{WEEKDAYS[events.weekday[number, user]]} {events.hour[number, user]:02}:00",
            moment_values(self._config.scenario, values[0]),
            candidates,
            None if best == MISSING else candidates[best],
            [self._decision(policy, number, candidates) for policy in self.columns],
            None if np.isnan(difference) else difference,
            float(self._differences_so_far[number]),
        )

    def chart(self) -> Figure:
        rounds = curve_rounds(self._config.n_rounds) - 1
        lines = [
            Line(policy.name, series, rounds.tolist(), totals[rounds].tolist(), dashed=policy.is_reference)
            for series, (policy, totals) in enumerate(zip(self._config.policies, self._totals, strict=True))
        ]
        return line_chart(lines, x_title="Round", y_title="Reward so far", height=240)

    def _values(self, number: int) -> list[dict[str, Value]]:
        """The declared features as they stand for each candidate."""
        tasks = Tasks(self._events.tasks[number, :, self._user])
        codes = {name: each[..., self._user] for name, each in self._events.codes_at(number).items()}
        values: list[dict[str, Value]] = [{} for _ in tasks.codes]
        for name, column in self._codebook.values(codes, tasks).items():
            levels = self._codebook.levels.get(name)
            for of_candidate, value in zip(
                values, np.broadcast_to(column, len(values)).tolist(), strict=True
            ):
                of_candidate[name] = levels[value] if levels else value
        return values

    def _candidates(self, number: int, values: list[dict[str, Value]]) -> list[StoryTask]:
        scenario = self._config.scenario
        tasks = Tasks(self._events.tasks[number, :, self._user])
        best = self._events.best[number, self._user]
        traits = list(zip((tasks.codes % (1 << TITLE_SHIFT)).tolist(), values, strict=True))
        picks = self._events.position[:, number, self._user]
        described = zip(tasks.title_index, tasks.priority, tasks.overdue, tasks.age_days, strict=True)
        return [
            StoryTask(
                self._titles[title],
                None if scenario.actions else int(priority),
                bool(overdue),
                float(age),
                task_values(scenario, values[position]),
                bool(best != MISSING and traits[position] == traits[best]),
                [self._config.policies[policy].name for policy in np.flatnonzero(picks == position)],
            )
            for position, (title, priority, overdue, age) in enumerate(described)
        ]

    def _decision(self, policy: int, number: int, candidates: list[StoryTask]) -> StoryDecision:
        at = policy, number, self._user
        position, band = self._events.position[at], int(self._events.band[at])
        tip = None if position >= NO_TIP else candidates[int(self._events.slots(policy, position))]
        total, reason = float(self._totals[at[:2]]), self._reason(number, policy)
        memory = self.remembered.at(number, policy) if self.remembered else None
        if band >= NO_TIP:
            return StoryDecision(tip, None, None, None, total, reason, memory)
        dwell_seconds = int(self._events.dwell_ms[at]) / 1000
        return StoryDecision(
            tip,
            Action.of_band(band).label,
            dwell_seconds,
            float(self._rewards[at[:2]]),
            total,
            reason,
            memory,
        )
