"""What a sweep stores."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np

from oo_admin.record import LenientRecord, Record
from policies.algorithms.arrays import Ints
from simulations.records.arrays import ArrayRecord
from simulations.records.config import RunConfig
from simulations.records.result import Difference, Interval
from simulations.records.totals import Tally


class Axis(Record):
    """A parameter and its values, in rising order."""

    name: str
    title: str
    values: tuple[float, ...]


def grid(axes: tuple[Axis, ...]) -> list[dict[str, float]]:
    """Each setting's values by parameter. The last axis changes fastest."""
    names = [axis.name for axis in axes]
    return [dict(zip(names, values, strict=True)) for values in product(*(axis.values for axis in axes))]


class SweepConfig(Record):
    policy: str
    axes: tuple[Axis, ...]
    run: RunConfig  # its policies are the baseline, then the settings in the order of `grid`

    @property
    def baseline(self) -> str:
        return self.run.policies[0].name

    @property
    def n_settings(self) -> int:
        return len(self.run.policies) - 1

    def values(self, setting: int) -> list[float]:
        parameters = self.run.policies[setting + 1].parameters
        return [parameters[axis.name] for axis in self.axes]

    def label(self, setting: int) -> str:
        pairs = zip(self.axes, self.values(setting), strict=True)
        return ", ".join(f"{axis.title} = {value:g}" for axis, value in pairs)

    def is_baseline(self, setting: int) -> bool:
        """Whether the setting is the baseline under another name."""
        return self.run.policies[setting + 1].has_settings_of(self.run.policies[0])


@dataclass(frozen=True)
class Sums(ArrayRecord):
    """The paired part of a `Tally`, with the personas added up."""

    users: Ints  # [setting]
    sums: Ints  # [setting, band]
    products: Ints  # [setting, band, band]
    # Only where users remember.
    reached: Ints | None = None  # a single number: the users with a decision
    departures: Ints | None = None  # [paired, kept or lost; setting], as in `MemoryTally`

    @classmethod
    def of(cls, tally: Tally) -> Self:
        paired = (tally.paired_users, tally.paired_sums, tally.paired_products)
        sums = cls(*(array[1:].sum(axis=1) for array in paired))
        if memory := tally.memory:
            departures = np.stack([memory.paired, memory.kept, memory.lost])[:, 1:].sum(axis=2)
            return replace(sums, reached=np.array(tally.n_reached), departures=departures)
        return sums

    def __add__(self, other: Self) -> Self:
        theirs = other.arrays()
        return type(self)(**{name: ours + theirs[name] for name, ours in self.arrays().items()})


class Point(LenientRecord):
    """One setting against the baseline, in reward per tip."""

    users: int  # complete under both
    difference: float | None = None  # None when too many users met a failure
    interval: Interval | None = None
    retention: Difference | None = None  # None where nobody can leave

    @property
    def loses_users(self) -> bool:
        return self.retention is not None and self.retention.is_loss


class SweepResult(Record):
    level: float
    points: tuple[Point, ...]  # [setting]
    best: int | None  # None when every setting is invalid or loses users
    nobody_reached: bool = False  # there was no tip to pick after the history
