"""A rule's condition on a declared feature: what it means, its words, and reading them back."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator, model_validator

from oo_admin.errors import did_you_mean
from oo_admin.record import Record
from policies.algorithms.arrays import Bools
from policies.algorithms.feature_list import KIND_WORDS, Feature, Kind, Value, name_problem, text_problem
from policies.algorithms.situation import Situation

# What no policy can see. A feature that is declared under such a name is written in quotes.
FORBIDDEN = re.compile(
    r"(?<![a-z])(personas?|users?(?:[ _-]?ids?)?|(?:task|tip)[ _-]?ids?|titles?|rewards?|seeds?)(?![a-z])"
)
_FOLLOWERS = "prefer|avoid|when|where|on|at|from|between|after|before|until"
_KEYWORDS = f"{_FOLLOWERS}|and|or|not|is|yes|no|true|false|under"
_BARE = rf"(?!(?:{_KEYWORDS})(?![\w-]))[^\W\d][\w-]*"
_WORD = rf'(?:"(?:[^"\\]|\\["\\])+"|“[^”]+”|{_BARE})'
_NUMBER = r"[-−]?\d+(?:\.\d+)?"
_CONDITION = re.compile(
    rf"(?P<denied>not\s+)?(?P<feature>{_WORD})(?:\s+is\s+(?:"
    r"(?P<answer>yes|no|true|false)"
    rf"|at\s+least\s+(?P<least>{_NUMBER})(?:\s+and\s+under\s+(?P<both>{_NUMBER}))?"
    rf"|under\s+(?P<under>{_NUMBER})"
    rf"|(?P<other>not\s+)?(?P<levels>{_WORD}(?:\s+or\s+{_WORD})*)"
    rf"))?(?=\s*(?:,|\.?\s*$)|\s+(?:and|{_FOLLOWERS})\s)",
    re.IGNORECASE,
)
_OPENING = re.compile(r"\b(when|where)\s+", re.IGNORECASE)
_AND = re.compile(r"\s+and\s+", re.IGNORECASE)


class Condition(Record):
    """Yes or no has an `answer`, a category has `levels`, and a number has one bound or both."""

    feature: str
    answer: bool | None = Field(default=None, exclude_if=lambda answer: answer is None)
    levels: tuple[str, ...] = Field(default=(), exclude_if=lambda levels: not levels)
    other_levels: bool = Field(default=False, exclude_if=lambda other: not other)  # any but the `levels`
    at_least: float | None = Field(default=None, exclude_if=lambda bound: bound is None)
    under: float | None = Field(default=None, exclude_if=lambda bound: bound is None)

    @field_validator("feature")
    @classmethod
    def _can_be_declared(cls, name: str) -> str:
        if name_problem(name):
            raise ValueError(
                f"“{name}” is no declared feature’s name. The default ones have their own words, "
                "as in “from 20:00, avoid overdue tasks of priority 1”."
            )
        return name

    @field_validator("levels")
    @classmethod
    def _in_order(cls, levels: tuple[str, ...]) -> tuple[str, ...]:
        for level in levels:
            if problem := text_problem(level):
                raise ValueError(f"A level {problem}.")
        return tuple(sorted(set(levels)))

    @model_validator(mode="after")
    def _of_one_kind(self) -> Self:
        if sum((self.answer is not None, bool(self.levels), bool(self.bounds))) != 1:
            raise ValueError("A condition gives yes or no, levels, or bounds.")
        if len(self.bounds) == 2 and self.bounds[0] >= self.bounds[1]:
            raise ValueError(f"No value of “{self.feature}” lies between those bounds.")
        return self

    @property
    def bounds(self) -> list[float]:
        return [bound for bound in (self.at_least, self.under) if bound is not None]

    @property
    def kind(self) -> Kind:
        return "flag" if self.answer is not None else "category" if self.levels else "number"

    def words(self, of_task: bool) -> str:
        """As it follows "where" if it is `of_task`, and otherwise "when"."""
        name = _written(self.feature)
        if self.answer is not None:
            yes = self.answer
            return f"{name} is {'yes' if yes else 'no'}" if of_task else name if yes else f"not {name}"
        if self.levels:
            return f"{name} is {'not ' * self.other_levels}{' or '.join(map(_written, self.levels))}"
        bounds = (
            f"{words} {np.format_float_positional(bound, trim='-')}"
            for words, bound in (("at least", self.at_least), ("under", self.under))
            if bound is not None
        )
        return f"{name} is {' and '.join(bounds)}"

    def holds(self, situation: Situation) -> Bools:
        """In the shape of the feature."""
        if not self.levels:
            return self._holds_for(situation.features[self.feature])
        among: Bools = np.any([situation.has_level(self.feature, level) for level in self.levels], axis=0)
        return ~among if self.other_levels else among

    def accepts(self, value: Value) -> bool:
        if self.levels:
            return (value in self.levels) != self.other_levels
        return not isinstance(value, str) and bool(self._holds_for(np.array(value)))

    def _holds_for(self, values: NDArray[Any]) -> Bools:
        if self.answer is not None:
            return np.asarray(values == self.answer)
        low = -np.inf if self.at_least is None else self.at_least
        return (values >= low) & (values < (np.inf if self.under is None else self.under))

    def examples(self) -> Iterator[Value]:
        """A value on each side of every line that it draws."""
        yield from (False, True) if self.answer is not None else ()
        yield from (*self.levels, "") if self.levels else ()
        yield from (*self.bounds, float(np.nextafter(self.bounds[0], -np.inf))) if self.bounds else ()

    def misfit(self, declared: Mapping[str, Feature], of_task: bool) -> str | None:
        """Why it cannot be asked of these features, as a sentence."""
        name, feature = self.feature, declared.get(self.feature)
        if feature is None:
            return f"No feature '{name}' is declared.{did_you_mean(name, declared)}"
        if feature.of_task != of_task:
            return f"'{name}' is {feature.in_words}, so it follows “{'when' if of_task else 'where'}”."
        if feature.kind != self.kind:
            return f"'{name}' is {KIND_WORDS[feature.kind]}, not {KIND_WORDS[self.kind]}."
        for level in self.levels:
            if level not in feature.level_names:
                return f"'{name}' has no level '{level}'.{did_you_mean(level, feature.level_names)}"
        low, high = feature.span
        if any(not low < bound <= high for bound in self.bounds):
            return f"A bound on '{name}' must be above {low:g} and at most {high:g}, or it parts nothing."
        return None


def take_conditions(text: str) -> tuple[str, dict[str, list[dict[str, Any]]]]:
    """The text without its conditions, and their fields under "when" and "where".

    What cannot be read as a condition, or names something forbidden, stays in the text.

    >>> take_conditions("when not commuting, prefer priority 4")
    (', prefer priority 4', {'when': [{'feature': 'commuting', 'answer': False}]})
    """
    rest, place = "", 0
    clauses: dict[str, list[dict[str, Any]]] = {}
    while opening := _OPENING.search(text, place):
        end, joint = None, opening
        while (found := _CONDITION.match(text, joint.end())) and _is_allowed(found):
            clauses.setdefault(opening[1].lower(), []).append(_fields(found))
            end = found.end()
            if not (following := _AND.match(text, end)):
                break
            joint = following
        rest += text[place : opening.start() if end else opening.end()]
        place = end or opening.end()
    return rest + text[place:], clauses


def _is_allowed(found: re.Match[str]) -> bool:
    is_denied_twice = found["denied"] and found.end() > found.end("feature")
    return not is_denied_twice and not FORBIDDEN.fullmatch(found["feature"].lower())


def _fields(found: re.Match[str]) -> dict[str, Any]:
    fields = {"feature": _read(found["feature"])}
    if levels := found["levels"]:
        words = re.findall(rf"({_WORD})(?:\s+or\s+|$)", levels, re.IGNORECASE)
        return {**fields, "levels": list(map(_read, words)), "other_levels": bool(found["other"])}
    bounds = {"at_least": found["least"], "under": found["both"] or found["under"]}
    if any(bounds.values()):
        return {**fields, **{name: float(text.replace("−", "-")) for name, text in bounds.items() if text}}
    is_yes = not found["denied"] and (found["answer"] or "yes").lower() in ("yes", "true")
    return {**fields, "answer": is_yes}


def _written(text: str) -> str:
    is_plain = re.fullmatch(_BARE, text, re.IGNORECASE) and not FORBIDDEN.fullmatch(text.lower())
    return text if is_plain else json.dumps(text, ensure_ascii=False)


def _read(word: str) -> str:
    if word.startswith('"'):
        return re.sub(r"\\(.)", r"\1", word[1:-1])
    return word[1:-1] if word.startswith("“") else word
