"""A declared feature's values as small whole numbers, as the world draws and a batch stores them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.feature_list import Distribution
from policies.algorithms.memory import FATIGUE
from policies.algorithms.situation import Situation
from simulations.records.events import Events
from simulations.records.scenario import Scenario
from simulations.records.tasks import Tasks

_MOST_STEPS = 1000
_FATIGUE_STEPS = 10**9


def fatigue_codes(fatigue: Floats) -> Ints:
    return (fatigue * _FATIGUE_STEPS + 0.5).astype(np.uint32)


def value_table(feature: Distribution) -> NDArray[Any]:
    """What each code stands for: no and yes, a level's place, or one of 100 to 1,001 round numbers.

    >>> value_table(Distribution(low=2, high=90))[[0, 1, -1]].tolist()
    [2.0, 2.1, 90.0]
    """
    if feature.kind == "flag":
        return np.array([False, True])
    if feature.kind == "category":
        return np.arange(len(feature.level_names), dtype=np.int16)
    low, high = feature.span
    exponent = math.ceil(round(math.log10((high - low) / _MOST_STEPS), 9))
    steps = np.arange(math.floor(low / 10.0**exponent), math.ceil(high / 10.0**exponent) + 1)
    # Dividing by a power of ten gives the float nearest to the decimal, which multiplying by 0.1 does not.
    values: NDArray[Any] = steps / 10**-exponent if exponent < 0 else steps * 10.0**exponent
    inside: Bools = (values >= low) & (values <= high)
    return values[inside]


class Codebook:
    """Reads the codes of one scenario."""

    def __init__(self, scenario: Scenario) -> None:
        self._drawn = {name: value_table(feature) for name, feature in scenario.drawn_features.items()}
        self.levels = {name: each.level_names for name, each in scenario.declared.items() if each.levels}
        self._is_catalogue = bool(scenario.actions)
        remembered = scenario.memory_features
        # A catalogue's task features are not stored: they follow from the action.
        self._of_actions = {
            name: self._column(name, [action.values[name] for action in scenario.actions])
            for name in scenario.declared
            if name not in self._drawn and name not in remembered
        }

    def _column(self, name: str, values: list[Any]) -> NDArray[Any]:
        levels = self.levels.get(name)
        return np.array([levels.index(value) for value in values] if levels else values)

    def _decoded(self, name: str, codes: Ints) -> NDArray[Any]:
        if name in self._drawn:
            return self._drawn[name].take(codes)
        return codes / _FATIGUE_STEPS if name == FATIGUE else codes

    def values(self, codes: Mapping[str, Ints], tasks: Tasks) -> dict[str, NDArray[Any]]:
        """Each declared feature, in the shape of its `codes` or of `tasks`. A level is given by its place."""
        stored = {name: self._decoded(name, each) for name, each in codes.items()}
        return stored | {name: table.take(tasks.title_slot) for name, table in self._of_actions.items()}

    def situation(self, hour: Ints, weekday: Ints, tasks: Tasks, codes: Mapping[str, Ints]) -> Situation:
        """`tasks` and the codes of their features are [candidate, user], and the rest [user]."""
        features = self.values(codes, tasks)
        facts = tasks.priority, tasks.overdue, tasks.age_days
        return Situation(hour, weekday, *facts, None, features, self.levels, self._is_catalogue)

    def picks(self, events: Events, policy: int, rounds: Ints, users: Ints) -> Situation:
        """These decisions side by side, as if each were a user whose one candidate is the policy's pick."""
        when = rounds, users
        shown = rounds, events.slots(policy, events.position[policy][when])[np.newaxis], users
        codes = {name: each[shown if each.ndim == 3 else when] for name, each in events.features.items()}
        if FATIGUE in codes and FATIGUE not in self._drawn:
            codes[FATIGUE] = codes[FATIGUE][0]
        return self.situation(events.hour[when], events.weekday[when], Tasks(events.tasks[shown]), codes)
