"""A policy's parameters, and reading a typed list of values for one."""

import re
from dataclasses import dataclass
from decimal import Decimal

from oo_admin.figures import in_full
from policies.algorithms.catalog import PolicySpec

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?", re.ASCII | re.IGNORECASE)
# A decimal comma or a thousands separator: 0,5 and 1,000,000.
_COMMA_IN_A_NUMBER = re.compile(r"[+-]?\d+,\d+|[+-]?\d{1,3}(,\d{3})+(\.\d+)?|.*\d,0\d.*")


@dataclass(frozen=True)
class Parameter:
    name: str
    title: str
    description: str
    low: float
    high: float
    current: float

    def read(self, text: str) -> tuple[float, ...]:
        """The values in rising order. Raises `ValueError`, with a message for whoever typed them."""
        values: list[float] = []
        for word in text.replace(";", " ").replace("−", "-").split():
            if _COMMA_IN_A_NUMBER.fullmatch(word := word.strip(",")):
                raise ValueError(
                    f"“{word}” is ambiguous. Write decimals with a point and thousands without a comma, "
                    "and put a space between values."
                )
            for value in map(self._value, filter(None, word.split(","))):
                if value in values:
                    raise ValueError(f"{value:g} is given twice.")
                values.append(value)
        if not values:
            raise ValueError("There is no value here. Write numbers, such as 0.1, 0.5, 1.")
        return tuple(sorted(values))

    def _value(self, word: str) -> float:
        if not _NUMBER.fullmatch(word):
            raise ValueError(f"“{word}” is not a number.")
        # Adding zero turns −0 into 0.
        value = float(word) + 0.0
        if not self.low <= value <= self.high:
            raise ValueError(f"{word} is out of range: {self.title} goes from {self.bounds}.")
        # A setting is named for its values, so the name must hold them exactly.
        if Decimal(f"{value:g}") != Decimal(word):
            raise ValueError(f"{word} is too precise: a value may have six significant digits.")
        return value

    @property
    def bounds(self) -> str:
        return f"{in_full(self.low)} to {in_full(self.high)}"


def parameters_of(policy: PolicySpec) -> dict[str, Parameter]:
    """The algorithm's own come before those that it inherits."""
    algorithm = policy.algorithm_class
    fields = algorithm.model_json_schema()["properties"] if algorithm else {}
    return {
        name: Parameter(
            name=name,
            title=field["title"],
            description=field.get("description", ""),
            low=field["minimum"],
            high=field["maximum"],
            current=policy.parameters.get(name, field["default"]),
        )
        for name, field in reversed(fields.items())
    }
