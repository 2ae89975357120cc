"""One real mean beside its simulated one, with standard errors by user."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from policies.algorithms.arrays import Floats, Ints
from simulations.logs.fitting.records import Row
from simulations.stats.comparison import ALPHA
from simulations.stats.estimate import t_quantile

MIN_USERS_IN_ROW = 15


@dataclass(frozen=True)
class Gap:
    label: str
    subject: str  # the start of a sentence
    users: int
    real: float
    real_error: float
    simulated: float
    error: float  # of the difference

    @classmethod
    def of(
        cls,
        label: str,
        subject: str,
        user: Ints,
        weight: Floats,
        real: Floats,
        simulated: Floats,
        variance: Floats,
    ) -> Self | None:
        """Weighted means over observations, or None if too few users have any.

        `variance` is each observation's according to the scenario. It is a floor: an event that is rare
        and happened not to occur would otherwise seem to be known exactly.
        """
        users = np.count_nonzero(np.bincount(user, weight))
        if users < MIN_USERS_IN_ROW:
            return None
        share = weight / weight.sum()

        def error(values: Floats) -> float:
            by_user = np.bincount(user, share * (values - share @ values))
            return float(np.sqrt(by_user @ by_user * users / (users - 1)))

        floor = float(np.sqrt(share**2 @ variance))
        means = float(share @ real), float(share @ simulated)
        return cls(
            label, subject, int(users), means[0], error(real), means[1], max(error(real - simulated), floor)
        )

    def row(self, level: float, widening: float, bounds: tuple[float, float]) -> Row:
        """`bounds` are the least and the most that the real mean can be."""
        own = t_quantile(1 - ALPHA, self.users - 1) * self.real_error
        # A scenario's numbers are rounded, so the last digit of a gap means nothing.
        margin = max(t_quantile(level, self.users - 1) * self.error * widening, 1e-3)
        difference = self.real - self.simulated
        return Row(
            label=self.label,
            users=self.users,
            real=self.real,
            real_interval=(max(self.real - own, bounds[0]), min(self.real + own, bounds[1])),
            simulated=self.simulated,
            difference_interval=(difference - margin, difference + margin),
            disagrees=abs(difference) > margin,
        )
