"""What a kernel says of its parameters, as in `changes f8[feature, user]`."""

import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

_DECLARATION = re.compile(r"(?:(changes|makes|scratch) )?(\w+)(?:\[([\w+, ]+)\])?")


@dataclass(frozen=True)
class Parameter:
    """An array or, without axes, a number. An axis is a name or a length, and `user` comes last.

    The caller gives those that the kernel reads or `changes`. Those that it `makes` are returned, and
    `scratch` is not. Both start as zeros. An axis that is followed by + must not be empty.
    """

    name: str
    role: str
    dtype: np.dtype[Any]
    axes: tuple[str, ...]
    never_empty: tuple[str, ...]

    @classmethod
    def declared(cls, name: str, text: str) -> Self:
        parts = _DECLARATION.fullmatch(text)
        assert parts, text
        role, dtype, axes = parts.groups()
        names, marked = (tuple(re.findall(pattern, axes or "")) for pattern in (r"\w+", r"(\w+)\+"))
        return cls(name, role or "reads", np.dtype(dtype), names, marked)

    @property
    def is_given(self) -> bool:
        return self.role in ("reads", "changes")


def axes_of(parameters: tuple[Parameter, ...]) -> list[str]:
    """The named ones, in the order in which machine code takes their lengths."""
    return sorted({axis for each in parameters for axis in each.axes if not axis.isdigit()})
