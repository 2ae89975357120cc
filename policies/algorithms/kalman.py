"""Updates of a covariance P that is kept as a `root` R [row, feature, user], with RᵀR = P.

Rounding cannot make a variance negative in this form. P is in units of the variance of a reward's noise.
"""

import numpy as np

from policies.algorithms.arrays import Bools, Floats

# Added to each variance, as a share of it, so that rounding cannot make the decomposition fail.
_JITTER = 1e-12


def observe(root: Floats, features: Floats) -> tuple[Floats, Floats]:
    """Narrow `root` by one reward at `features` [feature, user], in Potter's square-root form.

    Returns Px [feature, user] and 1 + xᵀPx [user], from before. Their ratio is the Kalman gain.
    """
    whitened = np.einsum("gfu,fu->gu", root, features)
    spread = 1 + np.einsum("gu,gu->u", whitened, whitened)
    direction = np.einsum("gfu,gu->fu", root, whitened)
    whitened /= spread + np.sqrt(spread)
    for row, factor in zip(root, whitened, strict=True):
        row -= factor * direction
    return direction, spread


def loosen(root: Floats, first: Floats, share: float, ok: Bools) -> None:
    """For the users marked `ok`, move P that `share` of the way back to `first` [feature, feature]."""
    roots = np.ascontiguousarray(root.transpose(2, 0, 1)[ok])
    covariance = roots.transpose(0, 2, 1) @ roots
    covariance *= 1 - share
    covariance += share * first
    covariance *= 1 + _JITTER * np.eye(len(first))
    covariance += np.finfo(float).tiny * np.eye(len(first))
    root.transpose(2, 1, 0)[ok] = np.linalg.cholesky(covariance)
