"""The rules that the search can write: any of some kinds of task, at any of some times."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from math import prod

import numpy as np

from policies.algorithms.arrays import Floats, Ints
from policies.algorithms.playbook import Rule
from policies.algorithms.situation import Situation
from simulations.tuning.cycle.axes import Axis, Fields

ALWAYS: Fields = {"hours": None, "weekdays": None, "when": ()}


class Space:
    """A kind of task is a band on each axis of `tasks`, and a time is one on each of `moments`.

    The axis that matters most comes first, and only it is paired with the others in a rule.
    """

    def __init__(
        self, tasks: Sequence[Axis], moments: Sequence[Axis], levels: Mapping[str, tuple[str, ...]]
    ) -> None:
        self._tasks, self._moments, self._levels = tasks, moments, levels
        self.n_kinds, self.n_times = (prod(axis.size for axis in axes) for axes in (tasks, moments))
        # [kind, trait]
        self.traits: Floats = np.hstack([axis.traits[bands] for axis, bands in _bands_of_cells(tasks)])

    def kind_of(self, situation: Situation) -> Ints:
        """[candidate, decision]"""
        return _cell(self._tasks, situation, situation.priority.shape)

    def time_of(self, situation: Situation) -> Ints:
        """[decision]"""
        return _cell(self._moments, situation, situation.hour.shape)

    @cached_property
    def timeless_rules(self) -> list[Rule]:
        said = [fields for axis in self._tasks for fields in axis.options]
        said += [{"verb": verb, **pair} for pair in _pairs(self._tasks) for verb in ("prefer", "avoid")]
        return [Rule.model_validate(fields) for fields in said]

    @cached_property
    def windows(self) -> list[Fields]:
        said = [*(fields for axis in self._moments for fields in axis.options), *_pairs(self._moments)]
        return said if any(not _n_time_conditions(self._timed(each)) for each in said) else [ALWAYS, *said]

    @cached_property
    def covered(self) -> Floats:
        """[window, time]"""
        cells = _bands_of_cells(self._moments)
        values = {name: each[bands] for axis, bands in cells for name, each in axis.examples.items()}
        times = Situation.of((1, self.n_times), values, self._levels)
        return np.array([self._timed(window).is_due(times) for window in self.windows], float)

    @cached_property
    def n_conditions(self) -> Floats:
        """How much there is to read: [timeless rule, window]."""
        of_tasks = [
            len(rule.model_dump(exclude_none=True, exclude={"verb", "where"})) + len(rule.where)
            for rule in self.timeless_rules
        ]
        of_times = [_n_time_conditions(self._timed(window)) for window in self.windows]
        counts: Floats = np.add.outer(of_tasks, of_times)
        return counts

    def _timed(self, window: Fields) -> Rule:
        return at_times(self.timeless_rules[0], window)


def at_times(rule: Rule, window: Fields) -> Rule:
    return Rule.model_validate(dict(rule) | window)


def _n_time_conditions(rule: Rule) -> int:
    start, end = rule.hours or (0, 24)
    return (start > 0) + (end < 24) + bool(rule.weekdays) + len(rule.when)


def _pairs(axes: Sequence[Axis]) -> Iterator[Fields]:
    for other in axes[1:]:
        for first, second in product(axes[0].plain, other.plain):
            yield (
                first | second | {clause: first[clause] + second[clause] for clause in first.keys() & second}
            )


def _bands_of_cells(axes: Sequence[Axis]) -> Iterator[tuple[Axis, Ints]]:
    """Each axis, with its band in each cell."""
    for axis, bands in zip(axes, np.indices([axis.size for axis in axes]), strict=True):
        yield axis, bands.ravel()


def _cell(axes: Sequence[Axis], situation: Situation, shape: tuple[int, ...]) -> Ints:
    cell = np.zeros(shape, np.intp)
    for axis in axes:
        cell = cell * axis.size + axis.band(situation)
    return cell
