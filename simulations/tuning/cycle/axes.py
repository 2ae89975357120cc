"""The ways in which the search can part tasks, or moments, into bands."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from policies.algorithms.arrays import Floats, Ints
from policies.algorithms.feature_conditions import Condition
from policies.algorithms.feature_list import Feature
from policies.algorithms.memory import FATIGUE, TIMES_SHOWN, is_memory
from policies.algorithms.situation import Situation
from simulations.engine.world import FIRST_HOUR, LAST_HOUR
from simulations.records.feature_codes import value_table

AGE_EDGES_DAYS = (2, 7, 14)
WEEKDAYS, WEEKEND = (0, 1, 2, 3, 4), (5, 6)
_MOST_PLAIN = 6
# These two are seldom high in their ranges.
_MEMORY_EDGES = {TIMES_SHOWN: (1.0, 2.0, 3.0), FATIGUE: (0.1, 0.2, 0.4)}

# Some of a rule's fields.
Fields = dict[str, Any]


@dataclass(frozen=True)
class Axis:
    band: Callable[[Situation], Ints]  # [candidate, decision] for tasks, and [decision] for moments
    examples: Mapping[str, NDArray[Any]]  # [band]: a value of each of its features
    options: Sequence[Fields]  # all that a rule may say of it alone; of tasks, with the verb
    plain: Sequence[Fields]  # what a rule may say of it beside another axis
    traits: Floats  # [band, trait]: what reward is regressed on

    @property
    def size(self) -> int:
        return len(self.traits)


def default_tasks() -> Axis:
    """A band is a priority, being overdue or not, and a range of age."""
    shape = (4, 2, len(AGE_EDGES_DAYS) + 1)
    priority, overdue, age = np.indices(shape).reshape(3, -1)
    # One trait adds less to a task that another already makes welcome, hence the products.
    traits: list[Any] = [
        *(level == priority for level in range(1, shape[0])),
        overdue,
        *(band == age for band in range(1, shape[2])),
        *((level <= priority) * trait for level in (2, 3) for trait in (overdue, age == 0)),
        (priority >= 2) * (age >= 2),
        overdue * (age == 0),
    ]

    def band(tasks: Situation) -> Ints:
        ages = np.digitize(tasks.age_days, AGE_EDGES_DAYS)
        return np.ravel_multi_index((tasks.priority - 1, tasks.overdue, ages), shape)

    examples = {"priority": priority + 1, "overdue": overdue > 0, "age": np.take((0, *AGE_EDGES_DAYS), age)}
    plain: list[Fields] = [{"priority": (1, 2)}, {"priority": (3, 4)}, {"overdue": True}, {"overdue": False}]
    plain += [{"max_age_days": AGE_EDGES_DAYS[0]}, {"min_age_days": AGE_EDGES_DAYS[1]}]
    return Axis(band, examples, _default_task_options(), plain, np.column_stack(traits).astype(float))


def _default_task_options() -> list[Fields]:
    """With one or two conditions. Of two ways to say the same thing, the plainer is kept."""
    families: list[list[Fields]] = [
        [{"priority": each} for each in ((1, 1), (1, 2), (1, 3), (2, 4), (3, 4), (4, 4))],
        [{"overdue": True}, {"overdue": False}],
        [{bound: days} for bound in ("max_age_days", "min_age_days") for days in AGE_EDGES_DAYS],
    ]
    single: list[Fields] = [{"priority": (1, 2)}, {"priority": (3, 4)}, {"priority": (1, 1)}]
    single += [{"priority": (4, 4)}, {"overdue": True}, *({"max_age_days": days} for days in AGE_EDGES_DAYS)]
    pairs = [first | second for two in combinations(families, 2) for first, second in product(*two)]
    said = [("prefer", fields) for fields in (*single, *pairs)]
    said += [("avoid", fields) for fields in (*single[2:5], *pairs)]
    said += [("prefer", {"min_age_days": days}) for days in AGE_EDGES_DAYS]
    return [{"verb": verb, **fields} for verb, fields in said]


def clock() -> Axis:
    """A band is an hour of a weekday or of the weekend. A rule takes any run of hours, on either or both."""
    shape = (2, LAST_HOUR - FIRST_HOUR + 1)
    is_weekend, hour = np.indices(shape).reshape(2, -1)
    edges = (0, *range(FIRST_HOUR + 1, LAST_HOUR + 1), 24)
    runs = list(combinations(edges, 2))
    plain: list[Fields] = [{"hours": hours} for hours in ((0, 12), (12, 24), (0, 18), (18, 24))]
    return Axis(
        band=lambda now: np.ravel_multi_index((now.weekday >= WEEKEND[0], now.hour - FIRST_HOUR), shape),
        examples={"hour": FIRST_HOUR + hour, "weekday": is_weekend * WEEKEND[0]},
        options=[{"hours": hours, "weekdays": days} for days in (None, WEEKDAYS, WEEKEND) for hours in runs],
        plain=[*plain, {"weekdays": WEEKDAYS}, {"weekdays": WEEKEND}],
        traits=_all_but_the_first(len(hour)),
    )


def declared(name: str, feature: Feature, places: Sequence[int] | None = None) -> Axis:
    """A number is cut at its quarters. Given the `places` of some levels, the others share one band."""
    said: list[Fields]
    if feature.kind == "number":
        values = value_table(feature)
        edges = values[np.arange(1, 4) * (len(values) - 1) // 4]
        edges = np.array(_MEMORY_EDGES[name]) if is_memory(name, feature) else edges
        examples = np.concatenate([values[:1], edges])
        said = [{bound: edge} for edge in edges.tolist() for bound in ("under", "at_least")]
    elif feature.kind == "flag":
        examples, said = np.array([False, True]), [{"answer": True}, {"answer": False}]
    else:
        everywhere = range(len(feature.level_names))
        named = list(everywhere if places is None else places)
        examples = np.array([*named, *[place for place in everywhere if place not in named][:1]])
        said = [{"levels": (feature.level_names[place],)} for place in named]
        said += [each | {"other_levels": True} for each in said if len(examples) > 2 and not feature.of_task]

    def band(situation: Situation) -> Ints:
        if feature.kind == "number":
            return np.digitize(situation.features[name], examples[1:])
        bands = np.full(len(feature.level_names) or 2, len(examples) - 1)
        bands[examples.astype(int)] = np.arange(len(examples))
        return bands.take(situation.features[name])

    clause = "where" if feature.of_task else "when"
    plain: list[Fields] = [{clause: (Condition(feature=name, **each),)} for each in said]
    # Avoiding one side of a line is preferring the other.
    verbs = ("prefer", "avoid") if len(feature.level_names) > 2 else ("prefer",)
    options = [{"verb": verb, **each} for verb in verbs for each in plain] if feature.of_task else plain
    return Axis(band, {name: examples}, options, plain[:_MOST_PLAIN], _all_but_the_first(len(examples)))


def _all_but_the_first(n_bands: int) -> Floats:
    return np.eye(n_bands)[:, 1:]
