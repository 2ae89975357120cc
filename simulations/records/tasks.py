"""A simulated task in 16 bits, which is how the world makes it and how a batch stores it.

From the lowest bit: priority − 1 (2 bits), overdue (1), age in half days (7), title slot (6). An action of a
catalogue has only a title slot, which is its place in the catalogue.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from policies.algorithms.arrays import Bools, Floats, Ints

AGE_STEPS = 128
AGE_STEP_DAYS = 0.5
TITLE_SLOTS = 64
OVERDUE_SHIFT, AGE_SHIFT, TITLE_SHIFT = 2, 3, 10
# More than a round can bring.
_PLACES = 128

Number = TypeVar("Number", int, Ints)


def tip_number(elapsed: int, place: Number) -> Number:
    """What tells a user's tasks apart: the rounds played before it came, and its place among that round's."""
    return elapsed * _PLACES + place


def arrival_of(number: Ints, history_rounds: int) -> tuple[Ints, Ints]:
    """The round and the place that a tip's id names."""
    elapsed, place = np.divmod(number.astype(np.intp), _PLACES)
    return elapsed - history_rounds, place


def pack(priority: Ints, overdue: Ints, age_step: Ints) -> Ints:
    """Codes with title slot 0."""
    return ((priority - 1) | (overdue << OVERDUE_SHIFT) | (age_step << AGE_SHIFT)).astype(np.uint16)


@dataclass(frozen=True)
class Tasks:
    """Tasks in an array of any shape."""

    codes: Ints

    @property
    def priority(self) -> Ints:
        return (self.codes & 3).astype(np.uint8) + 1

    @property
    def overdue(self) -> Bools:
        overdue: Bools = (self.codes & 4) != 0
        return overdue

    @property
    def age_days(self) -> Floats:
        return ((self.codes >> AGE_SHIFT) & (AGE_STEPS - 1)).astype(np.float32) * AGE_STEP_DAYS

    @property
    def title_slot(self) -> Ints:
        return self.codes >> TITLE_SHIFT

    @property
    def title_index(self) -> Ints:
        """Where each task's title stands in `title_table`."""
        index: Ints = (self.codes & 3) * TITLE_SLOTS + self.title_slot
        return index


def title_table(titles: Sequence[Sequence[str]]) -> list[str]:
    """Each priority's titles, repeated to fill its slots."""
    return [choices[slot % len(choices)] for choices in titles for slot in range(TITLE_SLOTS)]
