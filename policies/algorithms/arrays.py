"""Names for the arrays that policies and the engine exchange."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

Scalar = TypeVar("Scalar", bound=np.generic)


def at(values: NDArray[Scalar], positions: Ints) -> NDArray[Scalar]:
    """From `values` [candidate, user], each user's entry at `positions` [..., user]."""
    n_users = values.shape[-1]
    flat = np.multiply(positions, n_users, dtype=np.intp)
    flat += np.arange(n_users)
    picked: NDArray[Scalar] = values.take(flat)
    return picked
