"""How many users it takes to see a difference."""

import math

from simulations.stats.estimate import t_quantile
from simulations.stats.quantiles import normal_quantile, student_quantile

POWER = 0.8
# No feasible run resolves less, and below it a difference may be rounding.
NEGLIGIBLE = 1e-7
_MANY = 1_000_000


def users_to_detect(difference: float, deviation: float, level: float, power: float = POWER) -> int:
    """Users at which a true `difference` has an interval clear of zero with probability `power`.

    `deviation` is the standard deviation of per-user differences.
    """
    ratio = deviation / difference
    n = max(2, math.ceil((ratio * (normal_quantile((1 + level) / 2) + normal_quantile(power))) ** 2))
    # The normal answer is a few users short of the t interval's, which matters only while it is small.
    while n < _MANY and n < (ratio * (t_quantile(level, n - 1) + student_quantile(power, n - 1))) ** 2:
        n += 1
    return n


def detectable_difference(n: int, deviation: float, level: float) -> float:
    """The converse of `users_to_detect`, for two users or more."""
    return deviation * (t_quantile(level, n - 1) + student_quantile(POWER, n - 1)) / math.sqrt(n)
