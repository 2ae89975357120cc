"""The features of one request: what a policy needs of them, and the situation that they describe."""

import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, Self, TypeVar
from weakref import finalize

import numpy as np
from numpy.typing import NDArray

from oo_admin.text import storable
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.feature_list import ACTION, DEFAULT_FEATURES, WIRE_NAMES, Feature
from policies.algorithms.memory import without_memory
from policies.algorithms.situation import Situation

HOUR, WEEKDAY = WIRE_NAMES["hour"], WIRE_NAMES["weekday"]
MAX_LEVEL_LENGTH = 255

_Value = TypeVar("_Value")
_MUST_BE = {
    "flag": "true or false",
    "number": "a finite number",
    "category": f"a level: text of up to {MAX_LEVEL_LENGTH} characters, without NUL",
}


def once_for_each(work_out: Callable[[PolicySpec], _Value]) -> Callable[[PolicySpec], _Value]:
    """Keeps the answer, which nobody may change, while the spec lives. Requests share their specs."""
    known: dict[int, _Value] = {}

    @wraps(work_out)
    def answer(spec: PolicySpec) -> _Value:
        if (key := id(spec)) not in known:
            known[key] = work_out(spec)
            finalize(spec, known.pop, key, None)
        return known[key]

    return answer


@once_for_each
def needs_of(spec: PolicySpec) -> dict[str, Feature]:
    """What it must be given. A feature set or a rule can do without the weekday, but a term cannot."""
    needs = spec.reads | spec.features
    if "weekday" in needs and not (spec.terms and (encoder := spec.encoder) and "weekday" in encoder.reads):
        del needs["weekday"]
    return needs


@once_for_each
def to_be_sent(spec: PolicySpec) -> dict[str, Feature]:
    """What a request must have."""
    return without_memory(needs_of(spec))


def as_array(name: str, feature: Feature, values: list[Any]) -> tuple[NDArray[Any], tuple[str, ...]]:
    """Sent values as a `Situation` holds them, and the levels that a category's places stand for."""
    if feature.levels:
        # A new level comes after the declared ones, where no term looks.
        places = {level: n for n, level in enumerate(dict.fromkeys([*feature.levels, *values]))}
        return np.array([places[value] for value in values]), tuple(places)
    is_declared_number = name not in DEFAULT_FEATURES and feature.kind == "number"
    return np.array(values, float if is_declared_number else None), ()


def present(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def fits(value: Any, feature: Feature) -> bool:
    """Whether it is of the feature's kind. It may still be out of range, or a new level."""
    kind = feature.kind
    if kind == "flag":
        return isinstance(value, bool)
    if kind == "category":
        return isinstance(value, str) and len(value) <= MAX_LEVEL_LENGTH and storable(value) == value
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= sys.float_info.max


@dataclass(frozen=True)
class Misfit:
    """A feature that a policy needs, and that a request lacks or has of another kind."""

    name: str  # as on the wire
    position: int | None  # of the first candidate at fault; None for the context
    reason: str


@dataclass(frozen=True)
class Inputs:
    """Values by their names on the wire. The default features have been checked, and the others have not."""

    context: Mapping[str, Any]
    tasks: Mapping[str, Mapping[str, Any]]  # by id, in the request's order

    def of_tip(self, tip_id: str) -> Self:
        return type(self)(self.context, {tip_id: self.tasks[tip_id]})

    def values(self, name: str, feature: Feature) -> list[Any]:
        """One for each task, or else just one. None where it was not sent."""
        key = WIRE_NAMES.get(name, name)
        if not feature.of_task:
            return [self.context.get(key)]
        if name == ACTION and feature.levels:
            return [task.get(key, tip_id) for tip_id, task in self.tasks.items()]
        return [task.get(key) for task in self.tasks.values()]

    def misfits(self, needs: Mapping[str, Feature], reader: str) -> list[Misfit]:
        """At most one for each feature. `reader` is the policy's name."""
        return [
            each
            for name, feature in needs.items()
            if name not in self._whole_defaults and (each := self._misfit(name, feature, reader))
        ]

    @cached_property
    def _whole_defaults(self) -> set[str]:
        """The default features that are sent wherever they belong. A trial asks for up to four policies."""
        return {name for name, feature in DEFAULT_FEATURES.items() if None not in self.values(name, feature)}

    def _misfit(self, name: str, feature: Feature, reader: str) -> Misfit | None:
        for position, value in enumerate(self.values(name, feature)):
            if value is None:
                reason = f"Required, since {reader} reads it."
            elif name in DEFAULT_FEATURES or fits(value, feature):
                continue
            else:
                reason = f"Must be {_MUST_BE[feature.kind]}, since {reader} reads it as that."
            return Misfit(WIRE_NAMES.get(name, name), position if feature.of_task else None, reason)
        return None

    def situation(self, needs: Mapping[str, Feature]) -> Situation:
        """For one user. There must be no `misfits`. Without a weekday it is Monday: see `undated_policy`."""
        arrays, levels = {"weekday": np.array([self.context.get(WEEKDAY, 0)])}, {}
        for name, feature in needs.items():
            array, levels[name] = as_array(name, feature, self.values(name, feature))
            arrays[name] = array[:, np.newaxis] if feature.of_task else array
        return Situation.of(
            (len(self.tasks), 1), arrays, {name: each for name, each in levels.items() if each}
        )

    def beyond(self, declared: Mapping[str, Feature]) -> Iterator[tuple[str, Feature]]:
        """The features with a number out of range or a new level. There must be no `misfits`."""
        for name, feature in declared.items():
            (low, high), levels = feature.span, feature.levels
            values = self.values(name, feature)
            if not all(value in levels if levels else low <= value <= high for value in values):
                yield name, feature
