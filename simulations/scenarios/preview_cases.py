"""The example moments, users and tasks that previews show. A case gives some features their values."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from policies.algorithms.feature_list import Feature, Value
from policies.algorithms.memory import MOST_TIMES_SHOWN, TIMES_SHOWN
from policies.algorithms.situation import Situation
from policies.algorithms.terms import EVENING_STARTS, MORNING_ENDS, SATURDAY, Term
from simulations.engine.world import FIRST_HOUR, LAST_HOUR
from simulations.records.catalogue import ACTION
from simulations.records.scenario import TERMS, TIME_TERMS, Scenario

Case = dict[str, Value]

_SPANS = ((FIRST_HOUR, MORNING_ENDS), (MORNING_ENDS, EVENING_STARTS), (EVENING_STARTS, LAST_HOUR + 1))
MOMENTS: list[Case] = [{"weekday": day, "hour": start} for day in (0, SATURDAY) for start, _ in _SPANS]
HOURS = [f"{start}–{end}" for start, end in _SPANS]

_USUAL: Case = {"hour": MORNING_ENDS, "weekday": 0, "priority": 2, "overdue": False, "age": 7.0}
_TASKS: dict[str, Case] = {
    **{f"Priority {priority}": {"priority": priority} for priority in range(1, 5)},
    "Overdue": {"overdue": True},
    "A day old": {"age": 1.0},
    "A month old": {"age": 30.0},
}
_DEFAULT_VALUES: dict[str, dict[str, Value]] = {
    "hour": {f"{hour}:00": hour for hour in (FIRST_HOUR, MORNING_ENDS, EVENING_STARTS, LAST_HOUR)},
    "weekday": {"Monday": 0, "Thursday": 3, "Saturday": SATURDAY},
    "priority": {str(priority): priority for priority in range(1, 5)},
    "age": {"a day": 1.0, "a week": 7.0, "a month": 30.0},
}
_FEW_LEVELS = 6


def value_text(value: Value) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, str) else f"{value:.12g}"


def example_tasks(scenario: Scenario) -> dict[str, Case]:
    return {action.name: {ACTION: action.name} for action in scenario.actions} or _TASKS


def usual_values(scenario: Scenario) -> Case:
    """What a drawn feature is unless a case says otherwise: its likeliest value, or its range's middle.

    The user remembers nothing yet.
    """
    drawn = {name: usual_value(feature) for name, feature in scenario.drawn_features.items()}
    return drawn | dict.fromkeys(scenario.memory_features, 0.0)


def usual_in_words(scenario: Scenario) -> str:
    """What previews take for granted."""
    facts = [] if scenario.actions else ["a task is priority 2 of 4, a week old and not overdue"]
    if len(scenario.terms) > len(TERMS) or scenario.features:
        facts.append("it is Monday at noon")
    facts += [f"{name} is {value_text(value)}" for name, value in usual_values(scenario).items()]
    return "; ".join(facts)


def usual_value(feature: Feature) -> Value:
    if feature.share is not None:
        return feature.share > 0.5
    if levels := feature.levels:
        return max(levels, key=levels.__getitem__)
    return sum(feature.span) / 2


def example_values(scenario: Scenario, name: str, terms: Iterable[Term]) -> dict[str, Value]:
    """By label. Of many levels, those that the terms name, and one that they do not."""
    feature = scenario.feature_list[name]
    values: Sequence[Value] = feature.level_names
    if name in _DEFAULT_VALUES:
        return _DEFAULT_VALUES[name]
    if feature.kind == "flag":
        values = (False, True)
    elif name == TIMES_SHOWN and name in scenario.memory_features:
        values = (0, 1, 3, MOST_TIMES_SHOWN)
    elif feature.kind == "number":
        values = (feature.span[0], sum(feature.span) / 2, feature.span[1])
    elif len(values) > _FEW_LEVELS and name in scenario.drawn_features:
        factors = {factor.name for term in terms for factor in term.factors}
        named = [level for level in values if f"{name}={level}" in factors]
        values = named + [level for level in values if level not in named][:1]
    return {value_text(value): value for value in values}


def varied_together(scenario: Scenario, terms: Collection[Term], also_shown: bool) -> list[tuple[str, ...]]:
    """The features that the terms use, alone or in pairs. An action stands for its attributes.

    If the table of tasks and times is `also_shown`, what it covers is left out.
    """
    of_actions = scenario.declared.keys() - scenario.drawn_features.keys() - scenario.memory_features.keys()

    def is_covered(term: Term) -> bool:
        return also_shown and all(
            each.feature in of_actions or each.name in TIME_TERMS for each in term.factors
        )

    groups = {
        frozenset(ACTION if name in of_actions else name for name in term.features)
        for term in terms
        if not is_covered(term)
    }
    return sorted(tuple(sorted(group)) for group in groups if not any(group < other for other in groups))


def situation_of(scenario: Scenario, cases: Sequence[Case]) -> Situation:
    """One user for each case, with one candidate."""
    actions: Mapping[Value, Case] = {action.name: action.values for action in scenario.actions}
    usual = _USUAL | next(iter(actions.values()), {}) | usual_values(scenario)
    whole = [usual | case | actions.get(case.get(ACTION, ""), {}) for case in cases]
    levels = {name: feature.level_names for name, feature in scenario.declared.items() if feature.levels}
    values = {}
    for name, feature in scenario.feature_list.items():
        given: list[Any] = [case[name] for case in whole]
        column = np.array([levels[name].index(level) for level in given] if name in levels else given)
        values[name] = column[np.newaxis] if feature.of_task else column
    return Situation.of((1, len(cases)), values, levels)
