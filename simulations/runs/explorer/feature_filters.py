"""Filters on the value of a feature. A task's feature is that of the tip that was picked."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from policies.algorithms.arrays import Bools
from policies.algorithms.feature_list import Feature
from simulations.records.events import NO_TIP, Events
from simulations.records.feature_codes import Codebook
from simulations.records.scenario import Scenario
from simulations.records.tasks import Tasks

# Before a feature's name, in a query string as in the header of a CSV file.
PREFIX = "features."

_FLAGS = {"no": 0, "false": 0, "yes": 1, "true": 1}


@dataclass(frozen=True)
class FeatureFilter:
    """Both ends count. Yes is 1, and a level is its place."""

    name: str
    low: float
    high: float

    @classmethod
    def parse(cls, name: str, feature: Feature, text: str) -> Self:
        """Raises `ValueError`, which says what would do.

        >>> FeatureFilter.parse("effort", Feature(of="task", low=2, high=90), "30..")
        FeatureFilter(name='effort', low=30.0, high=inf)
        """
        if feature.kind == "number":
            return cls(name, *_span(text))
        if feature.kind == "flag":
            if (answer := _FLAGS.get(text.casefold())) is None:
                raise ValueError("Must be yes or no.")
            return cls(name, answer, answer)
        if text not in feature.level_names:
            raise ValueError(f"Must be one of {', '.join(feature.level_names)}.")
        place = feature.level_names.index(text)
        return cls(name, place, place)


def passing(filters: Sequence[FeatureFilter], scenario: Scenario, events: Events) -> Bools:
    """The decisions that pass them all: [policy, round, user]."""
    codebook, tasks = Codebook(scenario), Tasks(events.tasks)
    picked = events.position < NO_TIP
    policies = np.arange(len(picked))[:, np.newaxis, np.newaxis]
    positions = events.slots(policies, events.position).transpose(1, 0, 2)
    passed = np.ones(picked.shape, bool)
    for each in filters:
        codes = {name: codes for name, codes in events.features.items() if name == each.name}
        values = codebook.situation(events.hour, events.weekday, tasks, codes).value(each.name)
        inside = (values >= each.low) & (values <= each.high)
        if inside.ndim == 3:
            inside = picked & np.take_along_axis(inside, positions, axis=1).transpose(1, 0, 2)
        passed &= inside
    return passed


def _span(text: str) -> tuple[float, float]:
    ends = [end.strip() for end in re.split(r"\.\.|\bto\b", text.replace("−", "-"), maxsplit=1)]
    try:
        low, high = float(ends[0] or "-inf"), float(ends[-1] or "inf")
    except ValueError:
        low = high = math.nan
    if not low <= high:
        raise ValueError("Must be a number, or a range such as 10..30, 10.. or ..30.")
    return low, high
