"""Draws of what each visitor would yield under each arm, and the lifts that follow from them."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from policies.algorithms.arrays import Floats

LEVEL = 0.90


@dataclass(frozen=True)
class Posterior:
    chance: Floats  # [arm, visitor, draw]: of an outcome other than zero
    size: Floats  # [arm, visitor, draw]: the mean outcome, given that there is one

    @property
    def n_arms(self) -> int:
        return len(self.chance)

    @cached_property
    def outcomes(self) -> Floats:
        """[arm, visitor, draw]"""
        return self.chance * self.size

    @cached_property
    def expected(self) -> Floats:
        """[visitor, arm]"""
        means: Floats = self.outcomes.mean(axis=-1, dtype=np.float64)
        return means.T

    def lift(self, arm: int) -> Floats:
        """[visitor, draw]: the arm's outcome less the control's."""
        lift: Floats = self.outcomes[arm] - self.outcomes[0]
        return lift

    def parts(self, arm: int) -> tuple[Floats, Floats]:
        """The lift that comes from more outcomes, and from larger ones. Each is [visitor, draw].

        Each change is valued at the midpoint of the other, so the two sum to the lift with nothing left over.
        """
        from_chance = (self.chance[arm] - self.chance[0]) * (self.size[arm] + self.size[0]) / 2
        from_size = (self.size[arm] - self.size[0]) * (self.chance[arm] + self.chance[0]) / 2
        return from_chance, from_size

    @cached_property
    def evidence(self) -> float:
        """The spread of lifts between visitors over its uncertainty, for the arm where that is largest."""
        return max(_signal_to_noise(self.lift(arm)) for arm in range(1, self.n_arms))


def _signal_to_noise(lift: Floats) -> float:
    departures = lift - lift.mean(axis=0, dtype=np.float64)
    noise = np.sqrt(departures.var(axis=1).mean())
    return float(departures.mean(axis=1).std() / noise) if noise else 0.0


def half_width(nominal: float) -> float:
    """Of a central interval, in standard deviations."""
    return NormalDist().inv_cdf((1 + nominal) / 2)


def interval(draws: Floats, nominal: float = LEVEL) -> tuple[Floats, Floats]:
    """The low and high ends, over the last axis.

    They come from the mean and standard deviation: a calibration may ask for 99.9%, which is beyond the
    quantiles of a hundred draws.
    """
    mean = draws.mean(axis=-1, dtype=np.float64)
    reach = half_width(nominal) * draws.std(axis=-1, dtype=np.float64)
    return mean - reach, mean + reach
