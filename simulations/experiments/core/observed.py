"""The observed lift: what randomisation and the propensities say, with no model of the outcomes.

A treatment is compared with the control within each round, so a baseline that drifts while traffic shifts
is not taken for a lift. Rounds then count by their precision, which the propensities fix beforehand.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from policies.algorithms.arrays import Bools, Floats, Ints
from simulations.experiments.core.pool import PooledRounds
from simulations.experiments.core.report import Figure
from simulations.experiments.model.posterior import LEVEL

_FEWEST_IN_AN_ARM = 2


@dataclass(frozen=True)
class _MeanError:
    """How far one arm's weighted mean may be from the truth.

    A sample that has missed its share of rare large outcomes has too small a mean and too small a variance
    at once. So the variance is taken to grow by `slope` with the distance, as in Wilson's interval for a
    share, which this nearly is for 0/1 outcomes.
    """

    variance: float
    slope: float  # positive where the long tail is the upper one
    freedom: float

    @classmethod
    def of(cls, residuals: Floats, given: Bools, weights: Floats, planned: Floats, chances: Floats) -> Self:
        """`residuals` are of both arms, since either's outcomes show what the other's could be.

        `planned` is the weight that each of the group would have if given this arm, by their `chances`.
        It keeps the error honest when none of those with a large weight happened to be given it.
        """
        squares, own = weights[given] ** 2, residuals[given] ** 2
        planned_squares = chances @ planned**2
        freedom = max(squares.sum() ** -1 - 1, 1)
        variance = max(squares @ own, planned_squares * own.mean()) * (1 + 1 / freedom)
        shared, alone = (_tail_size(each) - _tail_size(-each) for each in (residuals, residuals[given]))
        # A tail that the other arm lacks is known from few visitors, who understate it: it counts twice.
        skew = 2 * alone - shared if abs(alone) > abs(shared) else shared
        return cls(float(variance), float(skew * (chances @ planned**3) / planned_squares), float(freedom))

    def reach(self, tail: float, direction: int) -> float:
        """The distance, upward for 1 and downward for −1, that is exceeded with the chance `tail`."""
        square = float(stdtrit(self.freedom, tail)) ** 2
        shift = square * max(direction * self.slope, 0) / 2
        return shift + math.sqrt(shift**2 + square * self.variance)


def _tail_size(residuals: Floats) -> float:
    """The typical size of the positive residuals that make up the variance."""
    upper = residuals[residuals > 0]
    return float((upper**3).sum() / (upper**2).sum()) if len(upper) else 0.0


@dataclass(frozen=True)
class ObservedLift:
    """The two arms' errors are joined as in Newcombe's interval for a difference of shares."""

    value: float
    treated: _MeanError
    control: _MeanError

    def low(self, tail: float) -> float:
        """The true lift is below this with the chance `tail`."""
        return self.value - math.hypot(self.treated.reach(tail, -1), self.control.reach(tail, 1))

    def high(self, tail: float) -> float:
        return self.value + math.hypot(self.treated.reach(tail, 1), self.control.reach(tail, -1))

    @property
    def figure(self) -> Figure:
        tail = (1 - LEVEL) / 2
        return Figure(value=self.value, low=self.low(tail), high=self.high(tail))


def comparable(pool: PooledRounds, arm: int) -> Bools:
    """The visitors who could have been given either the treatment or the control."""
    chances = pool.sample.propensities
    could: Bools = (chances[:, 0] > 0) & (chances[:, arm] > 0)
    return could


def observed_lift(pool: PooledRounds, arm: int, group: Bools) -> ObservedLift | None:
    """None if the group has too few visitors to compare, or all their outcomes are the same."""
    rows = group & comparable(pool, arm)
    for each in (0, arm):
        rows &= np.isin(pool.round_index, pool.round_index[rows & (pool.sample.arms == each)])
    arms, outcomes = pool.sample.arms[rows], pool.sample.outcomes[rows]
    given = np.array([arms == 0, arms == arm])  # [side, visitor], the control first
    either = given[0] | given[1]
    if given.sum(axis=1).min() < _FEWEST_IN_AN_ARM or not np.ptp(outcomes[either]):
        return None
    rounds = np.unique(pool.round_index[rows], return_inverse=True)[1]
    chances = pool.sample.propensities[rows][:, [0, arm]].T

    sizes = np.bincount(rounds)
    precision = sizes**2 / np.bincount(rounds, (1 / chances).sum(axis=0))
    round_share = (precision / precision.sum())[rounds]
    weights = np.array([round_share * each / _round_sums(rounds, each) for each in given / chances])
    planned = round_share / sizes[rounds] / chances
    value = float((weights[1] - weights[0]) @ outcomes)

    compared = _round_sums(rounds, either)
    baseline = _round_sums(rounds, either * (outcomes - value * given[1])) / compared
    control, treated = (
        _MeanError.of(
            residuals=((outcomes - baseline - side * value) * np.sqrt(compared / (compared - 1)))[either],
            given=given[side, either],
            weights=weights[side, either],
            planned=planned[side],
            chances=chances[side],
        )
        for side in (0, 1)
    )
    return ObservedLift(value, treated, control)


def observed_figure(pool: PooledRounds, arm: int, group: Bools) -> Figure | None:
    lift = observed_lift(pool, arm, group)
    return lift.figure if lift else None


def _round_sums(rounds: Ints, values: Floats | Bools) -> Floats:
    """For each visitor, the sum over their round."""
    return np.bincount(rounds, values.astype(float)).astype(float)[rounds]
