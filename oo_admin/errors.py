"""Refused input, in a shape that forms, flags and the API can each put beside the right field."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, Self, get_args

if TYPE_CHECKING:
    from pydantic import BaseModel, ValidationError
    from pydantic_core import ErrorDetails

# Where pydantic's own words speak of Python.
_PLAINER = {
    "extra_forbidden": "There is no such field",
    "model_type": "Must be a group of named fields",
    "dict_type": "Must be a group of named fields",
    "tuple_type": "Must be a list",
    "float_parsing": "Must be a valid number",
    "too_short": "Must list at least {min_length}, not {actual_length}",
    "too_long": "Must list at most {max_length}",
}


def one_line(error: Exception) -> str:
    return " ".join(str(error).split())


def without_flags(text: str) -> str:
    """A remedy gives a command's flags in brackets, which are no help to someone who ran no command.

    >>> without_flags("Set the dwell unit (--dwell-unit s or ms).")
    'Set the dwell unit.'
    """
    return re.sub(r" \(--[a-z][^()]*\)", "", text)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A question to append to a message, or nothing if no known word is near."""
    nearest = get_close_matches(word.lower(), list(known), n=1, cutoff=0.75)
    return f" Did you mean '{nearest[0]}'?" if nearest else ""


class ExplainedFailure(Exception):
    """A failure that is not the caller's fault, and whose message is fit to show them."""


class InvalidInput(Exception):
    """A refusal, with a message in `problems` for each bad field.

    >>> InvalidInput({"seed": "Must be at least 0."}).problems
    {'seed': 'Must be at least 0.'}
    """

    def __init__(self, problems: Mapping[str, str]) -> None:
        """A nested field is named as in `personas.0.weight`."""
        super().__init__("\n".join(f"{field}: {text}" if field else text for field, text in problems.items()))
        self.problems = dict(problems)

    @property
    def reasons(self) -> str:
        """The messages in one line, without their fields."""
        return " ".join(self.problems.values())

    @classmethod
    def from_pydantic(cls, error: "ValidationError", model: "type[BaseModel] | None" = None) -> Self:
        """Given the `model` that refused, a misspelt key gets a suggestion, and a number its whole range."""
        problems: dict[str, str] = {}
        for detail in error.errors():
            field = ".".join(map(str, detail["loc"]))
            # Pydantic does not count a list's bad entries, and then finds the list too short as well.
            if detail["type"] == "too_short" and any(each.startswith(f"{field}.") for each in problems):
                continue
            problems.setdefault(field, _sentence(detail, model))
        return cls(problems)


def _sentence(detail: "ErrorDetails", model: "type[BaseModel] | None") -> str:
    text = detail["msg"].removeprefix("Value error, ").replace("Input should", "Must", 1)
    if detail["type"] in _PLAINER:
        text = _PLAINER[detail["type"]].format(**detail.get("ctx", {}))
    if detail["type"] in ("greater_than_equal", "less_than_equal"):
        text = _range_in_words(detail, model)
    text = text[0].upper() + text[1:] + ("" if text.endswith((".", "?")) else ".")
    if detail["type"] == "extra_forbidden":
        *parents, key = detail["loc"]
        text += did_you_mean(str(key), _keys_at(model, parents))
    return text


def _range_in_words(detail: "ErrorDetails", model: "type[BaseModel] | None") -> str:
    """Pydantic reports only the end that was broken. The other is looked up for the model's own fields."""
    ends = dict(detail["ctx"])
    if model and len(detail["loc"]) == 1 and (field := model.model_fields.get(str(detail["loc"][0]))):
        rules = field.metadata
        ends |= {end: getattr(rule, end) for rule in rules for end in ("ge", "le") if hasattr(rule, end)}
    words = {end: f"{value:,}".removesuffix(".0") for end, value in ends.items()}
    if len(words) == 2:
        return f"Must be from {words['ge']} to {words['le']}"
    return f"Must be at least {words['ge']}" if "ge" in words else f"Must be at most {words['le']}"


def _keys_at(annotation: Any, path: Sequence[str | int]) -> Iterator[str]:
    """The field names of the model that `path` leads to, through any lists and unions."""
    names = [step for step in path if isinstance(step, str)]
    if not hasattr(annotation, "model_fields"):
        for inner in get_args(annotation):
            yield from _keys_at(inner, names)
    elif not names:
        yield from annotation.model_fields
    elif field := annotation.model_fields.get(names[0]):
        yield from _keys_at(field.annotation, names[1:])
