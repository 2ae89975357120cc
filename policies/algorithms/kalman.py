"""Updates of a covariance P that is kept as a `root` R [row, feature, user], with RᵀR = P.

Rounding cannot make a variance negative in this form. P is in units of the variance of a reward's noise.
"""

import numpy as np

from oo_admin.kernels.kernel import kernel
from oo_admin.kernels.sums import add_dot
from policies.algorithms.arrays import Bools, Floats

# Added to each variance, as a share of it, so that rounding cannot make the decomposition fail.
_JITTER = 1e-12


def observe(root: Floats, features: Floats) -> tuple[Floats, Floats]:
    """Narrow `root` by one reward at `features` [feature, user], in Potter's square-root form.

    Returns Px [feature, user] and 1 + xᵀPx [user], from before. Their ratio is the Kalman gain.
    """
    direction, spread = _observe(root, features)
    return direction, spread


@kernel(
    root="changes f8[row, feature, user]",
    features="f8[feature, user]",
    direction="makes f8[feature, user]",
    spread="makes f8[user]",
    whitened="scratch f8[row, user]",
    divisor="scratch f8[user]",
)
def _observe(
    users: range,
    root: Floats,
    features: Floats,
    direction: Floats,
    spread: Floats,
    whitened: Floats,
    divisor: Floats,
) -> None:
    n_rows, n_features = root.shape[:2]
    for row in range(n_rows):
        add_dot(users, whitened[row], root[row], features)
    add_dot(users, spread, whitened, whitened)
    for feature in range(n_features):
        add_dot(users, direction[feature], root[:, feature], whitened)
    for user in users:
        spread[user] += 1
        divisor[user] = spread[user] + np.sqrt(spread[user])
    for row in range(n_rows):
        for user in users:
            whitened[row, user] /= divisor[user]
        for feature in range(n_features):
            for user in users:
                root[row, feature, user] -= whitened[row, user] * direction[feature, user]


@kernel(
    mean="changes f8[feature, user]",
    features="f8[feature, user]",
    reward="f8[user]",
    direction="f8[feature, user]",
    spread="f8[user]",
    step="scratch f8[user]",
)
def correct(
    users: range,
    mean: Floats,
    features: Floats,
    reward: Floats,
    direction: Floats,
    spread: Floats,
    step: Floats,
) -> None:
    """Move `mean` towards the reward, by the gain that `observe` returned."""
    add_dot(users, step, mean, features)
    for user in users:
        step[user] = (reward[user] - step[user]) / spread[user]
    for feature in range(len(mean)):
        for user in users:
            mean[feature, user] += direction[feature, user] * step[user]


def loosen(root: Floats, first: Floats, share: float, ok: Bools) -> None:
    """For the users marked `ok`, move P that `share` of the way back to `first` [feature, feature]."""
    roots = np.ascontiguousarray(root.transpose(2, 0, 1)[ok])
    covariance = roots.transpose(0, 2, 1) @ roots
    covariance *= 1 - share
    covariance += share * first
    covariance *= 1 + _JITTER * np.eye(len(first))
    covariance += np.finfo(float).tiny * np.eye(len(first))
    root.transpose(2, 1, 0)[ok] = np.linalg.cholesky(covariance)
