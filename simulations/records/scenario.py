"""A scenario: personas and their mix, how tasks are generated, and the reward table."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    Field,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)

from oo_admin.record import Record, refuse_at
from oo_admin.text import no_nul
from policies.algorithms.feature_list import BIAS, DEFAULT_FEATURES, DeclaredFeatures, Distribution, Feature
from policies.algorithms.memory import MEMORY_FEATURES
from policies.algorithms.rewards import RewardTable
from policies.algorithms.terms import TermError, parse_term
from simulations.records.backlog import Backlog
from simulations.records.catalogue import ACTION, CatalogueAction, action_feature, catalogue_problems
from simulations.records.tasks import TITLE_SLOTS

# Besides those of `TERM_GRID`, over all of a scenario's personas.
MAX_OTHER_TERMS = 200

TIME_TERMS = ("morning", "evening", "weekend")
TASK_TERMS = ("priority", "overdue", "age", "fresh")
# In a persona's description, it parts what holds at first from what holds with the `later` preferences.
LATER_MARK = "From halfway on:"

# TERM_GRID[time][task] names a product. Row and column 0 stand for "at any time" and "for any task".
TERM_GRID = (
    (BIAS, *TASK_TERMS),
    *((time, *(f"{time}*{task}" for task in TASK_TERMS)) for time in TIME_TERMS),
)
TERMS = tuple(term for row in TERM_GRID for term in row)


def _one_line(text: str) -> str:
    if "\n" in text or "\r" in text:
        raise ValueError("must be on one line")
    return no_nul(text)


def _takes_booleans(key: str, value: Any, depth: int) -> bool:
    return depth == 6 and (key == "actions" or (key == "backlog" and isinstance(value, bool)))


def _without_booleans(value: Any, depth: int = 6) -> Any:
    """Pydantic would read true as 1. Where it is no answer, put in its place what no field takes."""
    if isinstance(value, dict) and depth:
        return {
            key: each if _takes_booleans(key, each, depth) else _without_booleans(each, depth - 1)
            for key, each in value.items()
        }
    if isinstance(value, list | tuple) and depth:
        return [_without_booleans(each, depth - 1) for each in value]
    return object() if isinstance(value, bool) else value


Coefficients = dict[str, Annotated[float, Field(ge=-20, le=20)]]
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100), AfterValidator(_one_line)
]
Prose = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000), AfterValidator(no_nul)]
Weight = Annotated[float, Field(ge=0, le=1e9)]


class Preferences(Record):
    """Sums of coefficient × term."""

    done: Coefficients = {}  # log-odds of doing the tip
    snooze: Coefficients = {}  # log-odds of snoozing, not dismissing, a tip that is not done
    dwell: Coefficients = {}  # logarithm of the factor on the persona's median dwell
    # Log-odds of leaving for good after a round. Without any term, nobody leaves.
    quit: Coefficients = Field(default={}, exclude_if=lambda terms: not terms)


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
    features: dict[str, Distribution] = Field(
        default={},
        exclude_if=lambda features: not features,
        description="User features that are distributed otherwise among its users than the scenario says.",
    )

    @property
    def terms(self) -> set[str]:
        """Those that it has a coefficient for, at first or later."""
        stages = filter(None, (self.preferences, self.later))
        return {term for preferences in stages for _, coefficients in preferences for term in coefficients}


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
    features: DeclaredFeatures = Field(
        default={},
        exclude_if=lambda features: not features,
        description="By name, on top of the default ones.",
    )
    actions: tuple[CatalogueAction, ...] = Field(
        default=(),
        exclude_if=lambda actions: not actions,
        description=f"A catalogue of 2 to {TITLE_SLOTS}, all offered in every round in place of `tasks`.",
    )
    backlog: Backlog | None = Field(
        default=None,
        exclude_if=lambda backlog: backlog is None,
        description="Tasks stay until they are done. `true` stands for the defaults.",
    )
    personas: tuple[Persona, ...] = Field(min_length=1, max_length=20)
    tasks: tuple[TaskKind, ...] = Field(
        default=(),
        max_length=4,
        validate_default=True,
        exclude_if=lambda kinds: not kinds,
        description="Priorities 1 to 4. Required unless there are `actions`.",
    )
    rewards: RewardTable = RewardTable()
    change_at: float = Field(default=0.5, ge=0, le=1)  # as a share of a run's rounds

    @model_validator(mode="before")
    @classmethod
    def _no_booleans(cls, fields: Any) -> Any:
        return _without_booleans(fields)

    @field_validator("actions", mode="before")
    @classmethod
    def _few_enough_actions(cls, actions: Any) -> Any:
        if isinstance(actions, list | tuple) and len(actions) > TITLE_SLOTS:
            raise ValueError(f"a catalogue has at most {TITLE_SLOTS} actions, and this has {len(actions):,}")
        return actions

    @field_validator("actions")
    @classmethod
    def _whole_catalogue(
        cls, actions: tuple[CatalogueAction, ...], info: ValidationInfo
    ) -> tuple[CatalogueAction, ...]:
        if actions and "features" in info.data:
            refuse_at(dict(catalogue_problems(actions, info.data["features"])))
        return actions

    @field_validator("backlog", mode="before", json_schema_input_type=Backlog | bool | None)
    @classmethod
    def _of_tasks(cls, backlog: Any, info: ValidationInfo) -> Any:
        if backlog is False or backlog is None:
            return None
        if not isinstance(backlog, bool | dict | Backlog):
            raise ValueError("must be true, false, or a group of settings")
        if info.data.get("actions"):
            raise ValueError("a catalogue's actions are never used up, so they cannot wait in a backlog")
        return Backlog() if backlog is True else backlog

    @field_validator("tasks")
    @classmethod
    def _tasks_or_actions(cls, kinds: tuple[TaskKind, ...], info: ValidationInfo) -> tuple[TaskKind, ...]:
        actions = info.data.get("actions")  # None if they were refused
        if actions and kinds:
            raise ValueError("a scenario has either tasks or a catalogue of actions, not both")
        if actions == () and len(kinds) < 4:
            raise ValueError(f"must list at least 4, not {len(kinds)}" if kinds else "field required")
        return kinds

    @field_validator("personas")
    @classmethod
    def _of_known_features(cls, personas: tuple[Persona, ...], info: ValidationInfo) -> tuple[Persona, ...]:
        """With every term in its usual spelling."""
        if not {"features", "actions"} <= info.data.keys():
            return personas
        features = _feature_list(MEMORY_FEATURES | info.data["features"], info.data["actions"])
        problems: _Problems = {}
        personas = tuple(
            _respelled(each, features, (index,), problems) for index, each in enumerate(personas)
        )
        for index, persona in enumerate(personas):
            problems |= {(index, "features", name): text for name, text in _misfits(persona, features)}
        refuse_at(problems)
        if (count := len(_other_terms(personas))) > MAX_OTHER_TERMS:
            raise ValueError(
                f"together they use {count:,} terms of their own; the limit is {MAX_OTHER_TERMS}"
            )
        return personas

    @field_validator("personas", "tasks")
    @classmethod
    def _some_weight(cls, parts: tuple[Persona | TaskKind, ...]) -> tuple[Persona | TaskKind, ...]:
        if parts and not any(part.weight for part in parts):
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
        return [kind.titles for kind in self.tasks] or [tuple(action.name for action in self.actions)]

    @property
    def feature_list(self) -> dict[str, Feature]:
        """All that it has. With a catalogue, that includes `action` but no priority, overdue or age."""
        return _feature_list(self.memory_features | self.features, self.actions)

    @property
    def users_can_leave(self) -> bool:
        return any(each.preferences.quit or (each.later and each.later.quit) for each in self.personas)

    @property
    def remembers(self) -> bool:
        """Whether a pick can change what follows it, other than through what a policy learns."""
        if self.backlog or self.users_can_leave:
            return True
        factors = {part for each in self.personas for term in each.terms for part in term.split("*")}
        return any(name in factors and name not in self.features for name in MEMORY_FEATURES)

    @property
    def memory_features(self) -> dict[str, Feature]:
        """They give way to declared features of the same names."""
        unclaimed = {name: each for name, each in MEMORY_FEATURES.items() if name not in self.features}
        return unclaimed if self.remembers else {}

    def n_candidates(self, asked: int) -> int:
        """The most that a round can offer, in a run that `asked` for so many."""
        return self.backlog.cap if self.backlog else len(self.actions) or asked

    @property
    def declared(self) -> dict[str, Feature]:
        """The part of `feature_list` that is not default, which events carry under `features`."""
        return {name: each for name, each in self.feature_list.items() if name not in DEFAULT_FEATURES}

    @property
    def drawn_features(self) -> dict[str, Feature]:
        """The declared ones that chance decides, which an action's are not."""
        return {name: each for name, each in self.features.items() if not (self.actions and each.of_task)}

    @property
    def terms(self) -> tuple[str, ...]:
        """`TERMS`, and then the others that its personas use."""
        return (*TERMS, *_other_terms(self.personas))


_Problems = dict[tuple[str | int, ...], str]


def _feature_list(declared: dict[str, Feature], actions: Sequence[CatalogueAction]) -> dict[str, Feature]:
    if not actions:
        return DEFAULT_FEATURES | declared
    times = {name: feature for name, feature in DEFAULT_FEATURES.items() if not feature.of_task}
    return times | {ACTION: action_feature(actions)} | declared


def _other_terms(personas: Sequence[Persona]) -> list[str]:
    return sorted({term for persona in personas for term in persona.terms}.difference(TERMS))


def _respelled(
    persona: Persona, features: Mapping[str, Feature], place: tuple[int], problems: _Problems
) -> Persona:
    stages = {}
    for stage in ("preferences", "later"):
        if preferences := getattr(persona, stage):
            sums = {}
            for predictor, coefficients in preferences:
                try:
                    sums[predictor] = _by_usual_name(coefficients, features)
                except TermError as error:
                    problems[*place, stage, predictor] = str(error)
            stages[stage] = Preferences(**sums)
    return persona.model_copy(update=stages)


def _by_usual_name(coefficients: Coefficients, features: Mapping[str, Feature]) -> Coefficients:
    named: Coefficients = {}
    for text, value in coefficients.items():
        term = parse_term(text, features)
        if (name := term.name) in named:
            raise TermError(f"The term '{name}' is repeated.")
        if name != text and parse_term(name, features) != term:
            raise TermError(
                f"The product '{name}' could also be read as another term. Rename a level with a star."
            )
        named[name] = value
    return named


def _misfits(persona: Persona, features: Mapping[str, Feature]) -> Iterator[tuple[str, str]]:
    for name, own in persona.features.items():
        feature = features.get(name)
        if feature is None or feature.of != "user":
            yield name, "a persona can differ only in a feature that the scenario declares with of = 'user'"
        elif own.kind != feature.kind:
            yield name, f"must be like the scenario's '{name}', which is {feature.in_words}"
        elif unknown := [level for level in own.level_names if level not in feature.level_names]:
            yield name, f"the scenario's '{name}' has no level '{unknown[0]}'"
        elif own.span[0] < feature.span[0] or own.span[1] > feature.span[1]:
            yield name, f"must lie within the scenario's range, {feature.low:g} to {feature.high:g}"
