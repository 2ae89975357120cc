"""One user's part of a situation, as the plain values of a score request."""

from typing import Any

from numpy.typing import NDArray

from policies.algorithms.feature_list import WIRE_NAMES, Value
from policies.algorithms.situation import Situation


def declared_context(situation: Situation, user: int) -> dict[str, Value]:
    """The declared features of the moment and of the user."""
    shared = {name: each for name, each in situation.features.items() if each.ndim == 1}
    return {name: _plain(situation, name, each[[user]])[0] for name, each in shared.items()}


def declared_of_tasks(situation: Situation, user: int) -> list[dict[str, Value]]:
    """For each candidate."""
    own = {name: each for name, each in situation.features.items() if each.ndim == 2}
    columns = {name: _plain(situation, name, each[:, user]) for name, each in own.items()}
    positions = range(len(situation.priority))
    return [{name: values[position] for name, values in columns.items()} for position in positions]


def context_of(situation: Situation, user: int) -> dict[str, Value]:
    times = {WIRE_NAMES[name]: int(situation.value(name)[user]) for name in ("hour", "weekday")}
    return {**times, **declared_context(situation, user)}


def features_of_tasks(situation: Situation, user: int) -> list[dict[str, Value]]:
    """Each candidate's `features`."""
    declared = declared_of_tasks(situation, user)
    if situation.is_catalogue:
        return declared
    facts = (each[:, user].tolist() for each in (situation.overdue, situation.age_days, situation.priority))
    return [
        {"is_overdue": overdue, "task_age_days": age, "priority": priority, **own}
        for overdue, age, priority, own in zip(*facts, declared, strict=True)
    ]


def _plain(situation: Situation, name: str, values: NDArray[Any]) -> list[Value]:
    levels = situation.levels.get(name)
    return [levels[place] for place in values] if levels else list(values.tolist())
