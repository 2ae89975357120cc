"""Names for the arrays that policies and the engine exchange."""

import io
from collections.abc import Mapping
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


def pack_arrays(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    """In numpy's `.npz` format, uncompressed and without pickles."""
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()
