"""The share of users that a challenger keeps, less the baseline's, paired user by user."""

import math

import numpy as np
from scipy.special import ndtri

from policies.algorithms.arrays import Floats, Ints
from simulations.records.result import Difference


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
    margin = float(ndtri((1 + level) / 2)) * math.sqrt(
        weights**2 @ ((gain + loss - (gain - loss) ** 2) / size)
    )
    interval = max(centre - margin, -1.0), min(centre + margin, 1.0)
    return Difference(
        mean=float(weights @ ((kept - lost) / users)), interval=interval if users.sum() > 1 else None
    )
