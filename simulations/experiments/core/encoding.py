"""Covariates as numbers for the forest and the segment tree. Each round encodes all data afresh."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from policies.algorithms.arrays import Floats
from simulations.experiments.core.columns import Column, empties, is_numeric
from simulations.experiments.core.conditions import Condition

# A covariate's most common categories get a feature each. The others are told apart from those only.
MAX_CATEGORIES = 20
_MIN_CATEGORY_SIZE = 5
_MAX_CUTS = 100


@dataclass(frozen=True, eq=False)
class Flag:
    """A feature that is 0 or 1: being in one category, or being empty."""

    values: Floats
    off: Condition
    on: Condition

    @property
    def covariate(self) -> str:
        return self.on.covariate

    @property
    def steps(self) -> Floats:
        return self.values

    def sides(self, step: int) -> tuple[Condition, Condition]:
        return self.off, self.on


@dataclass(frozen=True, eq=False)
class NumericCovariate:
    """A numeric feature. Segments may part it only at `cuts`, so a rule's words are exact."""

    covariate: str
    values: Floats
    cuts: Floats
    filler: float  # stands in for empty values

    @property
    def steps(self) -> Floats:
        """How many cuts each visitor's value is above."""
        return np.searchsorted(self.cuts, self.values).astype(float)

    def sides(self, step: int) -> tuple[Condition, Condition]:
        """Who is at `step` or below, and who is above it."""
        cut = float(self.cuts[step])
        return (
            Condition(covariate=self.covariate, at_most=cut, empty=self.filler <= cut),
            Condition(covariate=self.covariate, above=cut, empty=self.filler > cut),
        )


Feature = Flag | NumericCovariate


def encode(covariates: Mapping[str, Column]) -> list[Feature]:
    """In order of name, so that the order of a file's columns changes nothing."""
    features = (each for name in sorted(covariates) for each in _features(name, covariates[name]))
    return [each for each in features if each.values.min() < each.values.max()]


def width(column: Column) -> int:
    """At most how many features a covariate becomes."""
    empty = empties(column)
    if is_numeric(column):
        return 1 + int(empty.any())
    common = sum(count >= _MIN_CATEGORY_SIZE for count in Counter(column[~empty]).values())
    return min(common, MAX_CATEGORIES) + int(empty.any())


def matrix(columns: Sequence[Floats], n_visitors: int) -> Floats:
    """`[visitor, feature]`, even with no features."""
    return np.column_stack(columns) if columns else np.empty((n_visitors, 0))


def _features(name: str, column: Column) -> Iterator[Feature]:
    empty = empties(column)
    if empty.all():
        return
    if is_numeric(column):
        known = column[~empty]
        median = float(np.median(known))
        yield NumericCovariate(name, np.where(empty, median, column), _cuts(known), median)
    else:
        yield from _categories(name, column, Counter(column[~empty]), bool(empty.any()))
    yield Flag(
        empty.astype(float),
        off=Condition(covariate=name, empty=False),
        on=Condition(covariate=name, one_of=(), empty=True),
    )


def _categories(name: str, column: Column, counts: Counter[str], has_empties: bool) -> Iterator[Flag]:
    common = sorted(counts, key=lambda label: (-counts[label], label))[:MAX_CATEGORIES]
    if len(counts) == 2 and not has_empties:
        common.pop()  # its flag would mirror the other's
    for label in common:
        if counts[label] >= _MIN_CATEGORY_SIZE:
            yield Flag(
                (column == label).astype(float),
                off=Condition(covariate=name, none_of=(label,), empty=True),
                on=Condition(covariate=name, one_of=(label,), empty=False),
            )


def _cuts(known: Floats) -> Floats:
    """The values themselves if they are few. Otherwise percentiles, with no more digits than they need."""
    distinct = np.unique(known)
    if len(distinct) <= _MAX_CUTS:
        return distinct
    ends = np.unique(np.quantile(known, np.linspace(0, 1, _MAX_CUTS + 1), method="lower"))
    digits = -np.floor(np.log10(np.diff(ends)))
    return np.unique([round(float(end), int(n)) + 0.0 for end, n in zip(ends[:-1], digits, strict=True)])
