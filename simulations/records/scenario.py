"""A scenario: personas and their mix, how tasks are generated, and the reward table."""

from collections import Counter
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from oo_admin.errors import did_you_mean
from oo_admin.record import Record
from oo_admin.text import no_nul
from policies.algorithms.rewards import RewardTable
from simulations.records.tasks import TITLE_SLOTS

TIME_TERMS = ("morning", "evening", "weekend")
TASK_TERMS = ("priority", "overdue", "age", "fresh")
BIAS = "bias"
# In a persona's description, it parts what holds at first from what holds with the `later` preferences.
LATER_MARK = "From halfway on:"

# TERM_GRID[time][task] names a product. Row and column 0 stand for "at any time" and "for any task".
TERM_GRID = (
    (BIAS, *TASK_TERMS),
    *((time, *(f"{time}*{task}" for task in TASK_TERMS)) for time in TIME_TERMS),
)
TERMS = tuple(term for row in TERM_GRID for term in row)


def _known_terms(coefficients: dict[str, float]) -> dict[str, float]:
    for term in coefficients:
        if term not in TERMS:
            raise ValueError(
                f"{term!r} is not a term.{did_you_mean(term, TERMS)} Use {BIAS}, a time "
                f"({', '.join(TIME_TERMS)}), a task term ({', '.join(TASK_TERMS)}) "
                "or a product such as evening*overdue"
            )
    return coefficients


def _one_line(text: str) -> str:
    if "\n" in text or "\r" in text:
        raise ValueError("must be on one line")
    return no_nul(text)


def _without_booleans(value: Any, depth: int = 6) -> Any:
    """Pydantic would read true as 1. No field is a boolean, so put in its place what every field refuses."""
    if isinstance(value, dict) and depth:
        return {key: _without_booleans(each, depth - 1) for key, each in value.items()}
    if isinstance(value, list | tuple) and depth:
        return [_without_booleans(each, depth - 1) for each in value]
    return object() if isinstance(value, bool) else value


Coefficients = Annotated[dict[str, Annotated[float, Field(ge=-20, le=20)]], AfterValidator(_known_terms)]
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100), AfterValidator(_one_line)
]
Prose = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000), AfterValidator(no_nul)]
Weight = Annotated[float, Field(ge=0, le=1e9)]


class Preferences(Record):
    """Three sums of coefficient × term."""

    done: Coefficients = {}  # log-odds of doing the tip
    snooze: Coefficients = {}  # log-odds of snoozing, not dismissing, a tip that is not done
    dwell: Coefficients = {}  # logarithm of the factor on the persona's median dwell


class Persona(Record):
    name: Name
    description: Prose = ""
    weight: Weight = 1.0
    # Standard deviation between users of each `done` coefficient: times its size, or 1 for the bias.
    variation: float = Field(default=0.3, ge=0, le=3)
    dwell_median_seconds: float = Field(default=60.0, ge=0.1, le=36_000)
    dwell_spread: float = Field(default=0.5, ge=0.05, le=3)  # scale of the logistic log-dwell
    preferences: Preferences = Preferences()
    later: Preferences | None = None  # replaces `preferences` from the scenario's `change_at` on


class TaskKind(Record):
    """The tasks of one priority."""

    weight: Weight = 1.0
    mean_age_days: float = Field(default=7.0, ge=0.1, le=1000)
    # Half of the tasks of this age that have a due date are overdue.
    due_after_days: float = Field(default=7.0, ge=0.1, le=1000)
    share_with_due_date: float = Field(default=0.5, ge=0, le=1)
    titles: tuple[Name, ...] = Field(min_length=1, max_length=TITLE_SLOTS)


class Scenario(Record):
    name: Name
    description: Prose = ""
    personas: tuple[Persona, ...] = Field(min_length=1, max_length=20)
    tasks: tuple[TaskKind, ...] = Field(min_length=4, max_length=4)  # priorities 1 to 4
    rewards: RewardTable = RewardTable()
    change_at: float = Field(default=0.5, ge=0, le=1)  # as a share of a run's rounds

    @model_validator(mode="before")
    @classmethod
    def _no_booleans(cls, fields: Any) -> Any:
        return _without_booleans(fields)

    @field_validator("personas", "tasks")
    @classmethod
    def _some_weight(cls, parts: tuple[Persona | TaskKind, ...]) -> tuple[Persona | TaskKind, ...]:
        if not any(part.weight for part in parts):
            raise ValueError("at least one weight must be above zero")
        return parts

    @field_validator("personas")
    @classmethod
    def _distinct_names(cls, personas: tuple[Persona, ...]) -> tuple[Persona, ...]:
        name, times = Counter(persona.name for persona in personas).most_common(1)[0]
        if times > 1:
            raise ValueError(f"{times} personas are named '{name}'")
        return personas

    @property
    def shares(self) -> list[float]:
        """Each persona's share of the users."""
        total = sum(persona.weight for persona in self.personas)
        return [persona.weight / total for persona in self.personas]

    @property
    def titles(self) -> list[tuple[str, ...]]:
        return [kind.titles for kind in self.tasks]
