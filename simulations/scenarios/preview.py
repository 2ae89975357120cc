"""What a scenario's numbers mean: how a persona responds, and which tasks there are."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from oo_admin.figures import number, percent, signed
from policies.algorithms.arrays import Floats
from policies.algorithms.feature_list import Value
from policies.algorithms.rewards import MAX_DWELL_MS
from policies.algorithms.situation import Situation
from policies.algorithms.terms import Term, parse_term
from simulations.engine.rule_judge import Forecast, Tastes
from simulations.engine.world import World
from simulations.records.scenario import TERMS, Preferences, Scenario
from simulations.scenarios.preview_cases import (
    HOURS,
    MOMENTS,
    Case,
    example_tasks,
    example_values,
    situation_of,
    varied_together,
)

_MOST_EFFECTS = 12
_MOST_COLUMNS = 6


@dataclass(frozen=True)
class Measure:
    label: str
    predictors: tuple[str, ...]  # the sums that it depends on
    of: Callable[[Forecast], Floats] | None  # None for leaving, which is no reaction to a tip
    text: Callable[[float], str]
    # How strongly to shade a value, from −1 to 1. It is the same for every persona, so they can be compared.
    shade: Callable[[float, Scenario], float] = lambda value, _: value


def _chance(label: str, predictors: tuple[str, ...], of: Callable[[Forecast], Floats]) -> Measure:
    return Measure(label, predictors, of, lambda value: percent(value, 0))


MEASURES = {
    "done": _chance("Done", ("done",), lambda forecast: forecast.done),
    "snooze": _chance("Snoozed", ("done", "snooze"), lambda forecast: forecast.snooze),
    "dismiss": _chance(
        "Dismissed", ("done", "snooze"), lambda forecast: np.maximum(0, 1 - forecast.done - forecast.snooze)
    ),
    "dwell": Measure(
        "Median dwell when done",
        ("dwell",),
        lambda forecast: np.exp(np.minimum(forecast.log_median_dwell_ms, np.log(MAX_DWELL_MS))) / 1000,
        lambda seconds: f"{number(seconds, 0)} s",
        lambda seconds, _: seconds / (seconds + 120),
    ),
    "reward": Measure(
        "Expected reward",
        ("done", "snooze", "dwell"),
        lambda forecast: forecast.reward,
        lambda reward: signed(reward, 2),
        lambda reward, scenario: reward / (float(np.abs(scenario.rewards.values).max()) or 1),
    ),
    "quit": Measure(
        "Leaves after a round",
        ("quit",),
        None,
        lambda chance: percent(chance, 2 if 0 < chance < 0.1 else 0),
        # A few in a hundred is already a lot, since it comes up in every round.
        lambda chance, _: -math.sqrt(chance),
    ),
}


@dataclass(frozen=True)
class Cell:
    value: float
    text: str
    shade: int  # in percent, and negative for a loss


@dataclass(frozen=True)
class EffectTable:
    """The response over the values of one feature, or of two."""

    down: str
    across: str  # empty where there is one feature
    columns: list[str]
    rows: list[tuple[str, list[Cell]]]


@dataclass(frozen=True)
class ResponseTable:
    """A row for each example task or action: a weekday's spans of hours, then the weekend's."""

    label: str
    rows: dict[str, list[Cell]]
    # For the terms that those rows do not show, and how many more such tables there would be.
    effects: list[EffectTable] = field(default_factory=list)
    effects_left_out: int = 0
    hours = HOURS


def responses(
    scenario: Scenario, persona: int, measure: str, later: bool = False, feature: str | None = None
) -> ResponseTable:
    """Of a user who does not depart from the persona at all. With a `feature`, the effects are its own."""
    alone = scenario.model_copy(update={"personas": (scenario.personas[persona],)})
    shown, tasks = MEASURES[measure], example_tasks(scenario)
    terms = _other_terms(alone, shown, later)
    if feature is not None:
        terms = [term for term in terms if feature in term.features]
    groups = varied_together(scenario, terms, also_shown=feature is None)
    axes = [_axes(scenario, group, terms) for group in groups[:_MOST_EFFECTS]]

    cases = [task | moment for task in tasks.values() for moment in MOMENTS]
    for (down, rows), (across, columns) in axes:
        cases += [{down: row, across: column} for row in rows.values() for column in columns.values()]
    cells = _cells(alone, shown, later, cases)
    by_task = {task: [next(cells) for _ in MOMENTS] for task in tasks}
    effects = [
        EffectTable(down, across, list(columns), [(row, [next(cells) for _ in columns]) for row in rows])
        for (down, rows), (across, columns) in axes
    ]
    return ResponseTable(shown.label, by_task, effects, len(groups) - len(effects))


def _preferences(alone: Scenario, later: bool) -> Preferences:
    (persona,) = alone.personas
    return persona.later if later and persona.later else persona.preferences


def _other_terms(alone: Scenario, shown: Measure, later: bool) -> list[Term]:
    preferences, features = _preferences(alone, later), alone.feature_list
    names = {name for predictor in shown.predictors for name in getattr(preferences, predictor)}
    return [parse_term(name, features) for name in names.difference(TERMS)]


_Axis = tuple[str, dict[str, Value]]


def _axes(scenario: Scenario, group: tuple[str, ...], terms: list[Term]) -> tuple[_Axis, _Axis]:
    """The feature with more values goes down the page."""
    axes = [(name, example_values(scenario, name, terms)) for name in group]
    axes.sort(key=lambda axis: -len(axis[1]))
    across, columns = axes[1] if axes[1:] else ("", {"": ""})
    return axes[0], (across, dict(list(columns.items())[:_MOST_COLUMNS]))


def _cells(alone: Scenario, shown: Measure, later: bool, cases: list[Case]) -> Iterator[Cell]:
    situation = situation_of(alone, cases)
    if shown.of:
        tastes = Tastes(alone, np.zeros(len(cases), int), np.zeros((len(alone.terms), len(cases))), later)
        values = shown.of(tastes.forecast(situation))
    else:
        values = _chance_of_leaving(alone, later, situation)
    for value in values[0].tolist():
        yield Cell(value, shown.text(value), round(100 * shown.shade(value, alone)))


def _chance_of_leaving(alone: Scenario, later: bool, situation: Situation) -> Floats:
    """[candidate, user]"""
    coefficients, features = _preferences(alone, later).quit, alone.feature_list
    log_odds = np.full(situation.priority.shape, 0.0 if coefficients else -np.inf)
    for name, coefficient in coefficients.items():
        log_odds += coefficient * parse_term(name, features).values(situation)
    chance: Floats = (1 + np.tanh(log_odds / 2)) / 2
    return chance


@dataclass(frozen=True)
class TaskSummary:
    priority: int
    share: float
    overdue: float | None
    mean_age_days: float | None
    titles: tuple[str, ...]


def task_summaries(scenario: Scenario) -> list[TaskSummary]:
    """Measured on 100,000 tasks from the engine's own generator. A catalogue has none."""
    if scenario.actions:
        return []
    plain = scenario.model_copy(update={"features": {}, "backlog": None})
    tasks = World(plain, seed=0, users=np.arange(1000), n_rounds=1, tasks_per_round=100).scene(0).situation
    total = sum(kind.weight for kind in scenario.tasks)
    summaries = []
    for priority, kind in enumerate(scenario.tasks, start=1):
        these = tasks.priority == priority
        overdue, age = (
            float(of[these].mean()) if these.any() else None for of in (tasks.overdue, tasks.age_days)
        )
        summaries.append(TaskSummary(priority, kind.weight / total, overdue, age, kind.titles))
    return summaries
