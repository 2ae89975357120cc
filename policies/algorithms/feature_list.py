"""Features: the named inputs that describe the moment, the user or the task."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from numpy.typing import NDArray
from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from oo_admin.record import Record
from oo_admin.text import no_nul
from policies.algorithms.arrays import Floats

MAX_FEATURES = 40
MAX_LEVELS = 100
MAX_NAME_LENGTH = 60
MAX_NUMBER = 1e12
AGE_CAP_DAYS = 30

Kind = Literal["flag", "number", "category"]
KIND_WORDS = {"flag": "yes or no", "number": "a number", "category": "a category"}
# A feature's value in JSON: yes or no, a number, or a level.
Value = bool | float | str


def text_problem(text: str) -> str | None:
    """Why it cannot be the name of a feature or of a level, if that is so."""
    if not 1 <= len(text) <= MAX_NAME_LENGTH:
        return f"must have 1 to {MAX_NAME_LENGTH} characters"
    if not text.isprintable() or text != text.strip():
        return "must be on one line, with no control character and no space at either end"
    return None


def _optional(**bounds: Any) -> Any:
    return Field(default=None, exclude_if=lambda value: value is None, **bounds)


_Number = Annotated[float, Field(ge=-MAX_NUMBER, le=MAX_NUMBER)]


class Distribution(Record):
    """Yes or no with the `share` of yes, a number from `low` to `high`, or weighted `levels`."""

    share: float | None = _optional(ge=0, le=1)
    low: _Number | None = _optional()
    high: _Number | None = _optional()
    levels: dict[str, Annotated[float, Field(ge=0, le=1e9)]] | None = _optional()

    @field_validator("levels", mode="before")
    @classmethod
    def _few_enough_and_weighted(cls, levels: Any) -> Any:
        if isinstance(levels, list | tuple | dict) and len(levels) > MAX_LEVELS:
            raise ValueError(f"a category has at most {MAX_LEVELS} levels, and this has {len(levels):,}")
        if isinstance(levels, list | tuple) and all(isinstance(level, str) for level in levels):
            if repeated := _repeated(levels):
                raise ValueError(f"the level '{repeated}' is repeated")
            return dict.fromkeys(levels, 1)
        return levels

    @field_validator("levels")
    @classmethod
    def _in_order(cls, levels: dict[str, float] | None) -> dict[str, float] | None:
        """Sorted, because events store a level's place, and PostgreSQL does not keep the order of keys."""
        if levels is None:
            return None
        for level in levels:
            if problem := text_problem(level):
                raise ValueError(f"the level {level[:MAX_NAME_LENGTH]!r} {problem}")
        if not any(levels.values()):
            raise ValueError("at least one level needs a weight above zero")
        return dict(sorted(levels.items()))

    @model_validator(mode="after")
    def _of_one_kind(self) -> Self:
        given = (self.share is not None, (self.low, self.high) != (None, None), self.levels is not None)
        if sum(given) != 1:
            raise ValueError(
                "give one of these: share for yes or no, low and high for a number, or levels for a category"
            )
        if self.kind == "number":
            if self.low is None or self.high is None:
                raise ValueError("a number needs both low and high")
            if self.high <= self.low:
                raise ValueError("high must be above low")
            if self.high - self.low < max(1e-9, 1e-9 * abs(self.low)):
                raise ValueError("low and high are too close to tell apart")
        return self

    @property
    def kind(self) -> Kind:
        return "flag" if self.share is not None else "category" if self.levels is not None else "number"

    @property
    def span(self) -> tuple[float, float]:
        """The values at which its term is 0 and 1."""
        return (0.0, 1.0) if self.low is None or self.high is None else (self.low, self.high)

    @property
    def level_names(self) -> tuple[str, ...]:
        return tuple(self.levels or ())

    def scaled(self, values: NDArray[Any]) -> Floats:
        """The term of a flag or a number. A number out of range counts as the nearer end."""
        low, high = self.span
        term: Floats = values.astype(float).clip(low, high)
        term -= low
        term *= 1 / (high - low)
        return term


class Feature(Distribution):
    """A `context` feature can change with each tip, a `user` feature stays, and each task has its own."""

    of: Literal["context", "user", "task"]
    description: Annotated[str, Field(max_length=300), AfterValidator(no_nul)] = Field(
        default="", exclude_if=lambda text: not text
    )

    @property
    def of_task(self) -> bool:
        return self.of == "task"

    @property
    def in_words(self) -> str:
        return f"{KIND_WORDS[self.kind]}, of the {'moment' if self.of == 'context' else self.of}"


DEFAULT_FEATURES = {
    "hour": Feature(of="context", low=0, high=23, description="The hour of the day."),
    "weekday": Feature(of="context", low=0, high=6, description="The day of the week, where 0 is Monday."),
    "priority": Feature(of="task", low=1, high=4, description="How urgent the task is, where 4 is the most."),
    "overdue": Feature(of="task", share=0.5, description="Whether the task is past its due date."),
    "age": Feature(of="task", low=0, high=AGE_CAP_DAYS, description="The task's age in days."),
}
# What score requests call them. A declared feature goes by its own name.
WIRE_NAMES = {
    "hour": "hour_of_day",
    "weekday": "day_of_week",
    "priority": "priority",
    "overdue": "is_overdue",
    "age": "task_age_days",
}
BIAS = "bias"
# The category that a catalogue adds to the features. Its levels are the actions' names.
ACTION = "action"
# The terms that are worked out from a default feature, and that feature.
DERIVED_FROM = {
    **dict.fromkeys(("morning", "evening", "hour sin", "hour cos"), "hour"),
    **dict.fromkeys(("weekend", "weekday sin", "weekday cos"), "weekday"),
    "fresh": "age",
}
_RESERVED = {BIAS, "age_days", *DEFAULT_FEATURES, *WIRE_NAMES.values(), *DERIVED_FROM}


def name_problem(name: str) -> str | None:
    """Why a feature cannot be declared under it, if that is so."""
    if problem := text_problem(name):
        return f"the name {name[:MAX_NAME_LENGTH]!r} {problem}"
    if sign := next((sign for sign in "*×=" if sign in name), None):
        return f"the name '{name}' cannot contain {sign}, which terms use"
    if name.casefold() in _RESERVED:
        return f"the name '{name}' belongs to a default feature or term. Choose another"
    return None


def _repeated(texts: Iterable[str]) -> str | None:
    return next((text for text, times in Counter(texts).items() if times > 1), None)


def _few_enough(features: Any) -> Any:
    if isinstance(features, dict) and len(features) > MAX_FEATURES:
        raise ValueError(f"at most {MAX_FEATURES} features can be declared, and there are {len(features):,}")
    return features


def _well_named(features: dict[str, Feature]) -> dict[str, Feature]:
    for name, feature in features.items():
        if problem := name_problem(name):
            raise ValueError(problem)
        if feature.kind == "category" and len(feature.level_names) < 2:
            raise ValueError(f"the category '{name}' needs at least 2 levels")
    if repeated := _repeated(name.casefold() for name in features):
        raise ValueError(f"the name '{repeated}' is repeated, with other capitals")
    return dict(sorted(features.items()))


# By name, in sorted order.
DeclaredFeatures = Annotated[dict[str, Feature], BeforeValidator(_few_enough), AfterValidator(_well_named)]


def mismatch(needed: Mapping[str, Feature], offered: Mapping[str, Feature], source: str) -> str | None:
    """What is `needed` and not `offered` by `source`, as words that follow "It needs".

    Ranges and levels may differ: whoever reads a feature scales it by their own declaration.

    >>> mismatch(DEFAULT_FEATURES, {name: DEFAULT_FEATURES[name] for name in ("hour", "age")}, "the log")
    "the features 'weekday', 'priority', 'overdue', which the log lacks"
    """
    if missing := [f"'{name}'" for name in needed if name not in offered]:
        return f"the feature{'s' * (len(missing) > 1)} {', '.join(missing)}, which {source} lacks"
    for name, feature in needed.items():
        theirs = offered[name]
        if (feature.kind, feature.of_task) != (theirs.kind, theirs.of_task):
            return f"'{name}' to be {feature.in_words}, but in {source} it is {theirs.in_words}"
    return None
