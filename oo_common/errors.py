"""Refused input, in a shape that forms, flags and the API can each put beside the right field."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from pydantic import ValidationError


def one_line(error: Exception) -> str:
    return " ".join(str(error).split())


class InvalidInput(Exception):
    def __init__(self, problems: Mapping[str, str]) -> None:
        """`problems` has a message for each bad field. A nested field is named as in `personas.0.weight`."""
        super().__init__("\n".join(f"{field}: {text}" if field else text for field, text in problems.items()))
        self.problems = dict(problems)

    @classmethod
    def from_pydantic(cls, error: "ValidationError") -> Self:
        problems: dict[str, str] = {}
        for detail in error.errors():
            text = detail["msg"].removeprefix("Value error, ").replace("Input should", "Must", 1)
            if detail["type"] == "extra_forbidden":
                text = "There is no such field"
            problems.setdefault(
                ".".join(map(str, detail["loc"])), f"{text[0].upper()}{text[1:].rstrip('.')}."
            )
        return cls(problems)
