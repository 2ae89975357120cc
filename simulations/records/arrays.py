"""Named arrays as bytes, in numpy's `.npz` format and without pickles."""

import io
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from policies.algorithms.arrays import pack_arrays


def unpack_arrays(data: bytes | memoryview) -> dict[str, NDArray[Any]]:
    with np.load(io.BytesIO(data)) as archive:
        return dict(archive)


@dataclass(frozen=True)
class ArrayRecord:
    """A record whose fields are all arrays. One that is None is left out."""

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {each.name: array for each in fields(self) if (array := getattr(self, each.name)) is not None}

    def to_bytes(self) -> bytes:
        return pack_arrays(self.arrays())

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> Self:
        return cls(**unpack_arrays(data))
