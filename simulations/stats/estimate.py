"""A mean over users with its t interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from policies.algorithms.arrays import Floats, Ints
from simulations.records.result import Interval
from simulations.stats.quantiles import student_quantile, student_share_below


def t_quantile(level: float, degrees_of_freedom: float) -> float:
    """The half-width, in standard errors, of a two-sided interval."""
    return student_quantile((1 + level) / 2, degrees_of_freedom)


def unless_rounding(total: Floats, magnitude: Floats) -> float:
    """Three snoozes cancel one stale tip on paper, but not in binary. What is left is no difference."""
    return float(total) if abs(total) > 1e-14 * magnitude else 0.0


@dataclass(frozen=True)
class Estimate:
    n: int
    mean: float
    standard_error: float | None  # None for a single user
    satterthwaite: float | None = None  # degrees of freedom, where they are not n − 1

    @classmethod
    def from_counts(cls, n: int, sums: NDArray[Any], products: NDArray[Any], values: Floats) -> Self:
        """The mean of `values`·x over n > 0 users, from the sums of their counts x and of xxᵀ."""
        mean = unless_rounding(values @ sums, abs(values) @ abs(sums)) / n
        if n < 2:
            return cls(n, mean, None)
        # Centred in whole numbers, so that equal users give a variance of exactly zero.
        scatter = n * products - np.outer(sums, sums)
        spread = unless_rounding(values @ scatter @ values, abs(values) @ abs(scatter) @ abs(values))
        return cls(n, mean, math.sqrt(max(spread, 0) / (n - 1)) / n)

    @classmethod
    def per_tip(cls, n: int, sums: Ints, products: Ints, values: Floats) -> Self:
        """The same sums' `values`·x over all their tips, where users get unequal numbers of them."""
        ratio = float(values @ sums / sums.sum())
        error = cls.from_counts(n, sums, products, (values - ratio) * n / sums.sum()).standard_error
        return cls(n, ratio, error)

    @classmethod
    def stratified(cls, strata: Sequence[tuple[float, Self]]) -> Self:
        """The mean over groups with known weights, which add up to 1. Each group has two users or more."""
        n = sum(group.n for _, group in strata)
        mean = sum(weight * group.mean for weight, group in strata)
        parts = [((weight * (group.standard_error or 0)) ** 2, group.n - 1) for weight, group in strata]
        variance = sum(part for part, _ in parts)
        if not variance:
            return cls(n, mean, 0.0)
        freedom = 1 / sum((part / variance) ** 2 / own_freedom for part, own_freedom in parts)
        return cls(n, mean, math.sqrt(variance), freedom)

    @property
    def degrees_of_freedom(self) -> float:
        return self.satterthwaite or self.n - 1

    def interval(self, level: float) -> Interval | None:
        if self.standard_error is None:
            return None
        margin = t_quantile(level, self.degrees_of_freedom) * self.standard_error
        return self.mean - margin, self.mean + margin

    @property
    def p_value(self) -> float:
        """Two-sided, against a mean of zero."""
        if self.standard_error is None or self.mean == 0:
            return 1.0
        if self.standard_error == 0:
            return 0.0
        return 2 * student_share_below(-abs(self.mean) / self.standard_error, self.degrees_of_freedom)
