"""What a sweep stores."""

from dataclasses import dataclass
from itertools import product
from typing import Self

from oo_admin.record import LenientRecord, Record
from policies.algorithms.arrays import Ints
from simulations.records.arrays import ArrayRecord
from simulations.records.config import RunConfig
from simulations.records.result import Interval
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

    @classmethod
    def of(cls, tally: Tally) -> Self:
        paired = (tally.paired_users, tally.paired_sums, tally.paired_products)
        return cls(*(array[1:].sum(axis=1) for array in paired))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.users + other.users, self.sums + other.sums, self.products + other.products)


class Point(LenientRecord):
    """One setting against the baseline, in reward per tip."""

    users: int  # complete under both
    difference: float | None = None  # None when too many users met a failure
    interval: Interval | None = None


class SweepResult(Record):
    level: float
    points: tuple[Point, ...]  # [setting]
    best: int | None  # None when no setting has a difference
