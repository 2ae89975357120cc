"""The share of users that a challenger keeps, less the baseline's, paired user by user."""

import math

import numpy as np

from policies.algorithms.arrays import Floats, Ints
from simulations.records.result import Difference
from simulations.stats.estimate import Estimate
from simulations.stats.quantiles import normal_quantile

# Where less than this share of the baseline's users remain, the guardrail also asks how long users stay.
FEW_REMAIN = 0.5


def retention_difference(
    users: Ints, kept: Ints, lost: Ints, level: float, weights: Floats | None = None
) -> Difference | None:
    """Each count is by group. `kept` stayed only under the challenger, and `lost` only under the baseline.

    With `weights`, the groups are mixed in those shares, and otherwise pooled. The interval is Bonett and
    Price's (2012), which adds one user of each sort, and so holds where leaving is rare or was not seen.

    >>> found = retention_difference(np.array([100]), np.array([0]), np.array([0]), 0.95)
    >>> found.mean, round(found.interval[1], 3)
    (0.0, 0.027)
    """
    if weights is None:
        users, kept, lost = (each.sum(keepdims=True) for each in (users, kept, lost))
        weights = np.ones(1)
    mixed = weights > 0
    users, kept, lost, weights = users[mixed], kept[mixed], lost[mixed], weights[mixed]
    if not users.all():
        return None
    added = 1 / len(users)
    size = users + 2 * added
    gain, loss = (kept + added) / size, (lost + added) / size
    centre = float(weights @ (gain - loss))
    margin = normal_quantile((1 + level) / 2) * math.sqrt(
        weights**2 @ ((gain + loss - (gain - loss) ** 2) / size)
    )
    interval = max(centre - margin, -1.0), min(centre + margin, 1.0)
    return Difference(
        mean=float(weights @ ((kept - lost) / users)), interval=interval if users.sum() > 1 else None
    )


def stay_difference(
    users: Ints, sums: Ints, squares: Ints, level: float, weights: Floats | None = None
) -> Difference:
    """In rounds, from the sums of each user's difference and of its square. The groups are as above."""

    def mean_of(group: slice) -> Estimate:
        # In floats, since the square of a sum of rounds can pass what an integer holds.
        total, square = np.array([sums[group].sum()], float), np.array([[squares[group].sum()]], float)
        return Estimate.from_counts(int(users[group].sum()), total, square, np.ones(1))

    mixed = [] if weights is None else np.flatnonzero(weights).tolist()
    if weights is None or len(mixed) == 1:
        estimate = mean_of(slice(mixed[0], mixed[0] + 1) if mixed else slice(None))
    else:
        estimate = Estimate.stratified([(weights[each], mean_of(slice(each, each + 1))) for each in mixed])
    return Difference(mean=estimate.mean, interval=estimate.interval(level))
