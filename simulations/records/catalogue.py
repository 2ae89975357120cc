"""A fixed catalogue of named actions, which a scenario may offer in place of generated tasks."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import field_validator

from oo_admin.errors import did_you_mean
from oo_admin.record import Record
from policies.algorithms.feature_list import ACTION, MAX_NUMBER, Feature, Value, text_problem

__all__ = ["ACTION", "CatalogueAction", "action_feature", "catalogue_problems"]


class CatalogueAction(Record):
    name: str
    features: dict[str, Value] = {}  # one for each task feature that the scenario declares

    @field_validator("name")
    @classmethod
    def _fit_for_a_level(cls, name: str) -> str:
        if problem := text_problem(name := name.strip()):
            raise ValueError(problem)
        return name

    @field_validator("features", mode="before")
    @classmethod
    def _single_values(cls, features: Any) -> Any:
        """Left to the union, each problem would be reported once for every side of it."""
        for name, value in features.items() if isinstance(features, dict) else ():
            is_number = isinstance(value, int | float) and abs(value) <= MAX_NUMBER
            if not is_number and not isinstance(value, str):
                raise ValueError(f"{name!r} must be true or false, a level, or a number within its range")
        return features

    @property
    def values(self) -> dict[str, Value]:
        return {ACTION: self.name, **self.features}


def action_feature(actions: Sequence[CatalogueAction]) -> Feature:
    levels = {action.name: 1.0 for action in actions}
    return Feature(of="task", levels=levels, description="Which action of the catalogue it is.")


def catalogue_problems(
    actions: Sequence[CatalogueAction], declared: Mapping[str, Feature]
) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """Each with its place in the list of actions."""
    if len(actions) < 2:
        yield (), "a catalogue needs at least 2 actions"
    if ACTION in map(str.casefold, declared):
        yield (), f"a catalogue brings its own feature '{ACTION}', so no other can have that name"
    of_tasks = {name: feature for name, feature in declared.items() if feature.of_task}
    for index, action in enumerate(actions):
        if any(earlier.name == action.name for earlier in actions[:index]):
            yield (index, "name"), f"the name '{action.name}' is repeated"
        for name in sorted(action.features.keys() - of_tasks.keys()):
            problem = f"no task feature {name!r} is declared.{did_you_mean(name, of_tasks)}"
            yield (index, "features"), problem
        for name, feature in of_tasks.items():
            if misfit := _misfit(action.features.get(name), feature):
                yield (index, "features", name), misfit


def _misfit(value: Value | None, feature: Feature) -> str | None:
    if feature.kind == "flag":
        return None if isinstance(value, bool) else "must be true or false"
    if feature.kind == "category":
        return None if value in feature.level_names else f"must be one of {', '.join(feature.level_names)}"
    low, high = feature.span
    return None if isinstance(value, float) and low <= value <= high else f"must be from {low:g} to {high:g}"
