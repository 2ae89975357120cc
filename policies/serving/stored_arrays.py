"""Reads a user's state from the bytes that `pack_arrays` made."""

import io
import math
import struct
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.lib import format as npy

from policies.algorithms.interface import State

# What a ZIP archive puts before each member: it ends with the lengths of the name and of a field to skip.
_MEMBER = struct.Struct("<26xHH")
# What follows the last member, and what an archive without any begins with.
_ENDS = (b"PK\x01\x02", b"PK\x05\x06")
_USUAL_ARRAY = npy.magic(1, 0)


def from_bytes(stored: bytes) -> State:
    """Empty for no bytes. `np.savez` compresses nothing, and `np.load` would take longer than a pick."""
    state, at = {}, 0
    while stored and not stored.startswith(_ENDS, at):
        n_name, n_skipped = _MEMBER.unpack_from(stored, at)
        name = stored[at + _MEMBER.size :][:n_name].decode().removesuffix(".npy")
        at += _MEMBER.size + n_name + n_skipped
        if not stored.startswith(_USUAL_ARRAY, at):
            with np.load(io.BytesIO(stored)) as arrays:
                return dict(arrays)
        header = at + len(_USUAL_ARRAY)
        start = header + 2 + int.from_bytes(stored[header : header + 2], "little")
        shape, order, dtype = _layout(stored[header:start])
        at = start + math.prod(shape) * dtype.itemsize
        state[name] = np.frombuffer(bytearray(stored[start:at]), dtype).reshape(shape, order=order)
    return state


@lru_cache(maxsize=256)
def _layout(header: bytes) -> tuple[tuple[int, ...], Literal["C", "F"], np.dtype[Any]]:
    shape, by_column, dtype = npy.read_array_header_1_0(io.BytesIO(header))
    return shape, "F" if by_column else "C", dtype
