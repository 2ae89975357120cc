"""What a scenario's numbers mean: how a persona responds, and which tasks there are."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from oo_admin.figures import number, percent, signed
from policies.algorithms.arrays import Floats
from policies.algorithms.rewards import MAX_DWELL_MS
from policies.algorithms.situation import Situation
from policies.algorithms.terms import EVENING_STARTS, MORNING_ENDS, SATURDAY
from simulations.engine.rule_judge import Forecast, Tastes
from simulations.engine.world import FIRST_HOUR, LAST_HOUR, World
from simulations.records.scenario import Scenario

# The rule judge treats all hours of one span alike, so these columns leave nothing out.
_SPANS = ((FIRST_HOUR, MORNING_ENDS), (MORNING_ENDS, EVENING_STARTS), (EVENING_STARTS, LAST_HOUR + 1))
_MOMENTS = [(weekday, start) for weekday in (0, SATURDAY) for start, _ in _SPANS]
HOURS = [f"{start}–{end}" for start, end in _SPANS]

# Priority, overdue and age in days. Each differs in one way from priority 2.
EXAMPLE_TASKS = {
    "Priority 1": (1, False, 7),
    "Priority 2": (2, False, 7),
    "Priority 3": (3, False, 7),
    "Priority 4": (4, False, 7),
    "Overdue": (2, True, 7),
    "A day old": (2, False, 1),
    "A month old": (2, False, 30),
}


@dataclass(frozen=True)
class Measure:
    label: str
    of: Callable[[Forecast], Floats]
    text: Callable[[float], str]
    # How strongly to shade a value, from −1 to 1. It is the same for every persona, so they can be compared.
    shade: Callable[[float, Scenario], float] = lambda value, _: value


def _chance(label: str, of: Callable[[Forecast], Floats]) -> Measure:
    return Measure(label, of, lambda value: percent(value, 0))


MEASURES = {
    "done": _chance("Done", lambda forecast: forecast.done),
    "snooze": _chance("Snoozed", lambda forecast: forecast.snooze),
    "dismiss": _chance("Dismissed", lambda forecast: np.maximum(0, 1 - forecast.done - forecast.snooze)),
    "dwell": Measure(
        "Median dwell when done",
        lambda forecast: np.exp(np.minimum(forecast.log_median_dwell_ms, np.log(MAX_DWELL_MS))) / 1000,
        lambda seconds: f"{number(seconds, 0)} s",
        lambda seconds, _: seconds / (seconds + 120),
    ),
    "reward": Measure(
        "Expected reward",
        lambda forecast: forecast.reward,
        lambda reward: signed(reward, 2),
        lambda reward, scenario: reward / (float(np.abs(scenario.rewards.values).max()) or 1),
    ),
}


@dataclass(frozen=True)
class Cell:
    value: float
    text: str
    shade: int  # in percent, and negative for a loss


@dataclass(frozen=True)
class ResponseTable:
    """A row for each example task: a weekday's spans of hours, then the weekend's."""

    label: str
    rows: dict[str, list[Cell]]
    hours = HOURS


def responses(scenario: Scenario, persona: int, measure: str, later: bool = False) -> ResponseTable:
    """Of a user who does not depart from the persona at all."""
    weekday, hour = np.array(_MOMENTS).T
    priority, overdue, age = np.array([*EXAMPLE_TASKS.values()]).T[..., np.newaxis].repeat(len(hour), axis=2)
    tastes = Tastes(scenario, np.full(len(hour), persona), np.zeros((len(scenario.terms), len(hour))), later)
    shown = MEASURES[measure]
    values = shown.of(tastes.forecast(Situation(hour, weekday, priority, overdue > 0, age.astype(float))))
    rows = {
        task: [Cell(value, shown.text(value), round(100 * shown.shade(value, scenario))) for value in row]
        for task, row in zip(EXAMPLE_TASKS, values.tolist(), strict=True)
    }
    return ResponseTable(shown.label, rows)


@dataclass(frozen=True)
class TaskSummary:
    priority: int
    share: float
    overdue: float | None
    mean_age_days: float | None
    titles: tuple[str, ...]


def task_summaries(scenario: Scenario) -> list[TaskSummary]:
    """Measured on 100,000 tasks from the engine's own generator."""
    tasks = World(scenario, seed=0, users=np.arange(1000), n_rounds=1, tasks_per_round=100).scene(0).situation
    total = sum(kind.weight for kind in scenario.tasks)
    summaries = []
    for priority, kind in enumerate(scenario.tasks, start=1):
        these = tasks.priority == priority
        overdue, age = (
            float(of[these].mean()) if these.any() else None for of in (tasks.overdue, tasks.age_days)
        )
        summaries.append(TaskSummary(priority, kind.weight / total, overdue, age, kind.titles))
    return summaries
