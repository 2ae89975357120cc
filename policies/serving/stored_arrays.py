"""A user's state as the bytes of a .npz file."""

import io
from functools import lru_cache
from typing import Any, Literal
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from policies.algorithms.interface import State


def to_bytes(state: State) -> bytes:
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **state)
    return file.getvalue()


def from_bytes(stored: bytes) -> State:
    """Empty for no bytes. `np.load` would compile each array's header anew, which outlasts the pick."""
    if not stored:
        return {}
    with ZipFile(io.BytesIO(stored)) as file:
        return {name.removesuffix(".npy"): _array(file.read(name)) for name in file.namelist()}


def _array(file: bytes) -> Any:
    if not file.startswith(npy.magic(1, 0)):
        return np.load(io.BytesIO(file))
    start = 10 + int.from_bytes(file[8:10], "little")
    shape, order, dtype = _layout(file[8:start])
    return np.frombuffer(bytearray(file[start:]), dtype).reshape(shape, order=order)


@lru_cache(maxsize=256)
def _layout(header: bytes) -> tuple[tuple[int, ...], Literal["C", "F"], np.dtype[Any]]:
    shape, by_column, dtype = npy.read_array_header_1_0(io.BytesIO(header))
    return shape, "F" if by_column else "C", dtype
