"""Who belongs to a segment: at most one condition for each covariate, all of which must hold."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Self

import numpy as np

from oo_admin.record import Record
from policies.algorithms.arrays import Bools
from simulations.experiments.core.columns import Column, as_labels, as_numbers, empties


class Condition(Record):
    covariate: str
    above: float | None = None
    at_most: float | None = None
    one_of: tuple[str, ...] | None = None  # None allows any value, and () no value at all
    none_of: tuple[str, ...] = ()
    empty: bool  # whether a visitor without a value meets it

    @property
    def is_range(self) -> bool:
        return self.above is not None or self.at_most is not None

    def met_by(self, column: Column) -> Bools:
        met = np.ones(len(column), dtype=bool)
        empty = empties(column)
        if self.is_range:
            numbers = as_numbers(column)
            empty = np.isnan(numbers)
            if self.above is not None:
                met &= numbers > self.above
            if self.at_most is not None:
                met &= numbers <= self.at_most
        if self.one_of is not None:
            met &= np.isin(as_labels(column), self.one_of)
        if self.none_of:
            met &= ~np.isin(as_labels(column), self.none_of)
        return np.where(empty, self.empty, met)

    def narrowed(self, other: Self) -> Self:
        """Both conditions on one covariate, as one."""
        none_of = (*self.none_of, *other.none_of)
        lists = [set(each.one_of) for each in (self, other) if each.one_of is not None]
        return type(self)(
            covariate=self.covariate,
            above=max((each.above for each in (self, other) if each.above is not None), default=None),
            at_most=min((each.at_most for each in (self, other) if each.at_most is not None), default=None),
            one_of=tuple(sorted(set.intersection(*lists).difference(none_of))) if lists else None,
            none_of=() if lists else none_of,
            empty=self.empty and other.empty,
        )

    def in_words(self, column: Column) -> str:
        """Empty values are mentioned only if the column has some."""
        has_empties = bool(empties(column).any())
        if self.one_of == ():
            return f"{self.covariate} is empty"
        if self.none_of:
            excluded = [*self.none_of, *(["empty"] if has_empties and not self.empty else [])]
            return (
                f"{self.covariate} is {'not' if len(excluded) == 1 else 'neither'} {' nor '.join(excluded)}"
            )
        if self.one_of:
            what = " or ".join(self.one_of)
        elif self.is_range and len(both := np.unique(column[~empties(column)])) == 2:
            what = f"{both[self.met_by(both)][0]:,.15g}"
        elif self.is_range:
            ends = (("above", self.above), ("at most", self.at_most))
            what = " but ".join(f"{word} {end:,.15g}" for word, end in ends if end is not None)
        else:
            what = "not empty"
        return f"{self.covariate} is {what}{' (or empty)' if has_empties and self.empty else ''}"


def members(conditions: Iterable[Condition], covariates: Mapping[str, Column], n_visitors: int) -> Bools:
    met = np.ones(n_visitors, dtype=bool)
    for condition in conditions:
        met &= condition.met_by(covariates[condition.covariate])
    return met


def rule_in_words(conditions: Sequence[Condition], covariates: Mapping[str, Column]) -> str:
    return " and ".join(each.in_words(covariates[each.covariate]) for each in conditions) or "everyone"
