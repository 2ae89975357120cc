"""Declaring a kernel, and calling it with arrays."""

import ctypes
from collections.abc import Callable
from functools import lru_cache, partial
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oo_admin.kernels.layout import layout_of
from oo_admin.kernels.parameters import Parameter

_OUR_SOURCES = [each.read_bytes() for each in sorted(Path(__file__).parent.glob("*.py"))]
_declared: list["Kernel"] = []


class Kernel:
    """Machine code checks no bounds, so each call brings its arrays to the declared types and shapes."""

    def __init__(self, body: Callable[..., None], parameters: tuple[Parameter, ...]) -> None:
        self._body = body
        self._parameters = parameters
        # Read now, since an upgrade may replace the files before this process first needs the code.
        self._sources = (Path(body.__code__.co_filename).read_bytes(), *_OUR_SOURCES)
        self._given = [each for each in parameters if each.is_given]
        self._given_types = [each.dtype for each in self._given]
        self._made_types = [each.dtype for each in parameters if each.role == "makes"]
        self._changed = [place for place, each in enumerate(self._given) if each.role == "changes"]
        self._layout = lru_cache(maxsize=64, typed=True)(partial(layout_of, parameters))
        self._code: Callable[..., None] | None = None
        _declared.append(self)

    def __call__(self, *given: Any, **lengths: int) -> list[NDArray[Any]]:
        """The arrays that it makes. `lengths` are those of the axes that no given array has."""
        arrays = [np.asarray(each, dtype, "C") for each, dtype in zip(given, self._given_types, strict=True)]
        layout = self._layout(*[each.shape for each in arrays], **lengths)
        for place, shape in layout.stretched:
            arrays[place] = np.broadcast_to(arrays[place], shape).copy()
        for place in self._changed:
            if not arrays[place].flags.writeable:
                raise ValueError(f"{self._given[place].name} is read-only.")
        made: list[NDArray[Any]] = list(map(np.zeros, layout.made, self._made_types))
        (self._code or self.load())(*arrays, *made, layout.numbers, np.empty(layout.space, np.uint8))
        for place in self._changed:
            if arrays[place] is not given[place]:
                given[place][...] = arrays[place]
        return made

    def load(self) -> Callable[..., None]:
        # Imported here, so that a process that runs no kernel does not pay for LLVM.
        from oo_admin.kernels.machine_code import address_of

        # It keeps the interpreter's lock, which would take longer to get back than a kernel takes to run.
        function_at = ctypes.PYFUNCTYPE(
            None, *[ctypes.py_object] * (len(self._given) + len(self._made_types) + 2)
        )
        self._code = function_at(address_of(self._body, self._parameters, self._sources))
        return self._code


def load_kernels() -> None:
    """All of the modules that are imported. On a new installation, this is when they are compiled."""
    for each in _declared:
        each.load()


def kernel(**declarations: str) -> Callable[[Callable[..., None]], Kernel]:
    """Compile a function of a range of users and of these `Parameter`s. It is called without the range.

    It may index users only by that range. Its innermost loops should do so, for then the processor takes
    several at once. It may use plain functions and constants, from its own module and this package only.

    >>> @kernel(values="f8[row, user]", totals="makes f8[user]")
    ... def add_up(users, values, totals):
    ...     for row in range(len(values)):
    ...         for user in users:
    ...             totals[user] += values[row, user]
    """

    def declare(body: Callable[..., None]) -> Kernel:
        _, *names = signature(body).parameters
        parameters = tuple(Parameter.declared(name, declarations[name]) for name in names)
        places = [{"makes": 1, "scratch": 2}.get(each.role, 0) for each in parameters]
        assert places == sorted(places), "What is given comes first, and scratch last."
        return Kernel(body, parameters)

    return declare
