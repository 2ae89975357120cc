"""How the decision log holds a request's features, and what it notes about them."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from policies.algorithms.feature_list import (
    DEFAULT_FEATURES,
    MAX_FEATURES,
    WIRE_NAMES,
    Feature,
    name_problem,
    text_problem,
)
from policies.serving.inputs import HOUR, WEEKDAY, Inputs, fits, present
from policies.serving.models import Decision, Note

# In the context, and as many again over all of the candidates.
MAX_UNDECLARED = MAX_FEATURES
# Up to here a float holds every whole number.
LARGEST_UNDECLARED = 2**53

_TIMES = (HOUR, WEEKDAY)
_TASK_FACTS = tuple(WIRE_NAMES[name] for name, feature in DEFAULT_FEATURES.items() if feature.of_task)


def loggable(inputs: Inputs, declared: Mapping[str, Feature]) -> Inputs:
    """The default features, the `declared` ones, and the others that could be declared one day."""
    of_tasks = {name: feature for name, feature in declared.items() if feature.of_task}
    of_context = {name: feature for name, feature in declared.items() if not feature.of_task}
    (context,) = _kept([inputs.context], _TIMES, of_context)
    tasks = _kept(list(inputs.tasks.values()), _TASK_FACTS, of_tasks)
    return Inputs(context, dict(zip(inputs.tasks, tasks, strict=True)))


def _kept(
    rows: list[Mapping[str, Any]], default: Iterable[str], declared: Mapping[str, Feature]
) -> list[Mapping[str, Any]]:
    others = {name for row in rows for name in row}.difference(default)
    if not others:
        return rows
    scalars = {name for row in rows for name, value in row.items() if name in others and _is_scalar(value)}
    # In sorted order, so that every request of a client loses the same ones.
    undeclared = sorted(name for name in scalars.difference(declared) if not name_problem(name))
    within_limit = {*undeclared[:MAX_UNDECLARED], *declared}

    def is_kept(name: str, value: Any) -> bool:
        if name not in others or (name in declared and fits(value, declared[name])):
            return True
        return name in within_limit and _is_scalar(value)

    return [{name: value for name, value in row.items() if is_kept(name, value)} for row in rows]


def _is_scalar(value: Any) -> bool:
    if isinstance(value, str):
        return not text_problem(value)
    return isinstance(value, int | float) and abs(value) <= LARGEST_UNDECLARED


def decision_fields(sent: Inputs, declared: Mapping[str, Feature], lacking: Iterable[str]) -> dict[str, Any]:
    """For a `Decision` by a policy that has `declared` these. `lacking` kept it out of a trial."""
    kept = loggable(sent, declared)
    notes: dict[str, list[str]] = {}
    for name, feature in sent.beyond(declared):
        notes.setdefault(Note.NEW_LEVEL if feature.levels else Note.OUT_OF_RANGE, []).append(name)
    if names := sorted(lacking):
        notes[Note.OUTSIDE_TRIAL] = names
    if _size(kept) < _size(sent):
        notes[Note.NOT_LOGGED] = []
    return {
        "hour": kept.context.get(HOUR),
        "weekday": kept.context.get(WEEKDAY),
        "context": _without(kept.context, _TIMES),
        "candidates": [{"id": tip_id, **_packed(task)} for tip_id, task in kept.tasks.items()],
        "notes": notes or None,
    }


def inputs_of(decision: Decision) -> Inputs:
    context = present({HOUR: decision.hour, WEEKDAY: decision.weekday}) | decision.context
    return Inputs(context, {each["id"]: _unpacked(each) for each in decision.candidates})


def reward_features(decision: Decision, shown: Inputs) -> dict[str, Any] | None:
    """What `Decision.reward_features` holds of the one tip that was `shown`."""
    stored, scored = _of_one_tip(shown), _of_one_tip(inputs_of(decision).of_tip(decision.tip_id))
    # As text, since Python takes true for 1.
    return None if json.dumps(stored, sort_keys=True) == json.dumps(scored, sort_keys=True) else stored


def _of_one_tip(shown: Inputs) -> dict[str, Any]:
    (task,) = shown.tasks.values()
    context = _without(shown.context, _TIMES)
    times = {name: shown.context.get(name) for name in _TIMES}
    return _packed(task) | times | ({"context": context} if context else {})


def rewarded_inputs(decision: Decision) -> Inputs:
    """The inverse of `reward_features`."""
    if (stored := decision.reward_features) is None:
        return inputs_of(decision).of_tip(decision.tip_id)
    context = present({name: stored[name] for name in _TIMES}) | stored.get("context", {})
    return Inputs(context, {decision.tip_id: _unpacked(stored)})


def _packed(task: Mapping[str, Any]) -> dict[str, Any]:
    """The others are set apart, since one of them may be called `id`."""
    facts = {name: task[name] for name in _TASK_FACTS if name in task}
    return facts if len(facts) == len(task) else facts | {"features": _without(task, _TASK_FACTS)}


def _unpacked(stored: Mapping[str, Any]) -> dict[str, Any]:
    return {**{name: stored[name] for name in _TASK_FACTS if name in stored}, **stored.get("features", {})}


def _without(values: Mapping[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name not in names}


def _size(inputs: Inputs) -> int:
    return len(inputs.context) + sum(map(len, inputs.tasks.values()))
