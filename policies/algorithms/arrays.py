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
    picked: NDArray[Scalar] = values.take(places_of(positions, values.shape[-1]))
    return picked


def places_of(positions: Ints, n_users: int) -> Ints:
    """Where `positions` [..., user] lie in a flattened array [candidate, user]."""
    places = positions.astype(np.intp)
    places *= n_users
    return places + np.arange(n_users)
