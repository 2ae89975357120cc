"""How a kernel's arrays lie in memory, for arguments of given shapes."""

import math
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oo_admin.kernels.parameters import Parameter, axes_of

# A kernel is given this many users at a time, so that their numbers stay in the processor's nearest caches.
BLOCK = 256
CACHE_LINE = 64

Shape = tuple[int, ...]


class Layout(NamedTuple):
    stretched: list[tuple[int, Shape]]  # the places of given arrays that must be broadcast, and to what
    made: list[Shape]
    # The length of each axis, where in the space each scratch array starts, and where the last one ends.
    numbers: NDArray[np.intp]
    space: int  # in bytes, with room to start on a cache line


def layout_of(parameters: tuple[Parameter, ...], *given: Shape, **lengths: int) -> Layout:
    """What is only read may be broadcast, as in numpy. Raises `ValueError` if the shapes do not agree."""
    pairs = list(zip(given, [each for each in parameters if each.is_given], strict=True))
    for shape, parameter in pairs:
        for axis, length in zip(parameter.axes[::-1], shape[::-1], strict=False):
            if lengths.get(axis, 1) == 1:
                lengths[axis] = length
    for _, parameter in pairs:
        for axis in parameter.never_empty:
            if lengths.get(axis) == 0:
                raise ValueError(f"{parameter.name} needs at least one {axis}.")

    def shape_of(parameter: Parameter) -> Shape:
        return tuple(int(axis) if axis.isdigit() else lengths.get(axis, 1) for axis in parameter.axes)

    stretched = [
        (place, shape_of(each)) for place, (shape, each) in enumerate(pairs) if shape != shape_of(each)
    ]
    for place, wanted in stretched:
        shape, parameter = pairs[place]
        fits = all(length in (1, other) for length, other in zip(shape[::-1], wanted[::-1], strict=False))
        if not fits or len(shape) > len(wanted) or parameter.role == "changes":
            axes = ", ".join(parameter.axes)
            raise ValueError(f"{parameter.name} has the shape {shape}, where [{axes}] is {wanted}.")

    scratch = [each for each in parameters if each.role == "scratch"]
    sizes = [math.prod(shape_of(each)[:-1]) * BLOCK * each.dtype.itemsize for each in scratch]
    numbers = [*(lengths.get(axis, 1) for axis in axes_of(parameters)), *accumulate(sizes, initial=0)]
    made = [shape_of(each) for each in parameters if each.role == "makes"]
    return Layout(stretched, made, np.array(numbers, np.intp), sum(sizes) + CACHE_LINE)
