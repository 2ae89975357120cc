"""A playbook: rules that narrow the candidates from which a policy picks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from oo_admin.record import Record
from policies.algorithms import rule_wording
from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.feature_conditions import Condition
from policies.algorithms.feature_list import Feature
from policies.algorithms.interface import Choice, Noise, Policy, State
from policies.algorithms.situation import Situation

MAX_RULES = 20
MAX_AGE_DAYS = 3650
MAX_CONDITIONS = 3

_Priority = Annotated[int, Field(ge=1, le=4)]
_Days = Annotated[float, Field(gt=0, le=MAX_AGE_DAYS)]


class Rule(Record):
    """When it applies, and which tasks it is about. A condition that is None always holds."""

    verb: Literal["prefer", "avoid"]
    # From the first up to, but not including, the second. (22, 6) passes midnight.
    hours: tuple[Annotated[int, Field(ge=0, le=23)], Annotated[int, Field(ge=1, le=24)]] | None = None
    weekdays: tuple[Annotated[int, Field(ge=0, le=6)], ...] | None = Field(default=None, min_length=1)
    priority: tuple[_Priority, _Priority] | None = None  # both included
    overdue: bool | None = None
    min_age_days: _Days | None = None  # at least this old
    max_age_days: _Days | None = None  # younger than this
    # On declared features: those of the moment or the user, and those of the task.
    when: tuple[Condition, ...] = Field(default=(), exclude_if=lambda conditions: not conditions)
    where: tuple[Condition, ...] = Field(default=(), exclude_if=lambda conditions: not conditions)

    @field_validator("when", "where")
    @classmethod
    def _one_for_a_feature(cls, conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
        if len(conditions) > MAX_CONDITIONS:
            raise ValueError(f"At most {MAX_CONDITIONS} features can follow “when”, and as many “where”.")
        names = [condition.feature for condition in conditions]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"It gives “{repeated[0]}” twice.")
        return tuple(sorted(conditions, key=lambda condition: condition.feature))

    @field_validator("hours")
    @classmethod
    def _part_of_the_day(cls, hours: tuple[int, int] | None) -> tuple[int, int] | None:
        if hours and hours[0] == hours[1]:
            raise ValueError("The hours start and end at the same time.")
        return None if hours == (0, 24) else hours

    @field_validator("weekdays")
    @classmethod
    def _part_of_the_week(cls, days: tuple[int, ...] | None) -> tuple[int, ...] | None:
        return tuple(sorted(set(days))) if days and len(set(days)) < 7 else None

    @field_validator("priority")
    @classmethod
    def _some_priorities(cls, priority: tuple[int, int] | None) -> tuple[int, int] | None:
        if priority and priority[0] > priority[1]:
            raise ValueError("Give the lower priority first.")
        return None if priority == (1, 4) else priority

    @model_validator(mode="after")
    def _tells_tasks_apart(self) -> Self:
        if (self.priority, self.overdue, self.min_age_days, self.max_age_days) == (
            None,
        ) * 4 and not self.where:
            raise ValueError(
                "It is about every task alike. Name a priority, an age, being overdue or, "
                "after “where”, a feature of the task."
            )
        if self.min_age_days and self.max_age_days and self.min_age_days >= self.max_age_days:
            raise ValueError("No task has such an age.")
        return self

    def __str__(self) -> str:
        when = rule_wording.when(self.hours, self.weekdays)
        which = rule_wording.tasks(self.priority, self.overdue, self.min_age_days, self.max_age_days)
        if self.when:
            when = f"{when} when {' and '.join(each.words(of_task=False) for each in self.when)}".lstrip()
        if self.where:
            which = (
                f"{which or 'tasks'} where {' and '.join(each.words(of_task=True) for each in self.where)}"
            )
        return f"{when}, {self.verb} {which}" if when else f"{self.verb} {which}"

    @property
    def reads(self) -> set[str]:
        """The features that it is about."""
        conditions = {
            "hour": self.hours,
            "weekday": self.weekdays,
            "priority": self.priority,
            "overdue": self.overdue,
            "age": self.min_age_days or self.max_age_days,
        }
        default = {name for name, condition in conditions.items() if condition is not None}
        return default | {condition.feature for condition in (*self.when, *self.where)}

    def misfit(self, features: Mapping[str, Feature]) -> str | None:
        """Why it cannot be asked of these features, default ones included, as a sentence."""
        problems = [each.misfit(features, of_task=False) for each in self.when]
        problems += [each.misfit(features, of_task=True) for each in self.where]
        problems += [f"There is no '{name}' here." for name in sorted(self.reads - features.keys())]
        return next(filter(None, problems), None)

    def applies(self, hour: Ints, weekday: Ints) -> Bools:
        """Whether it is the rule's time, for two arrays of one shape."""
        holds = np.ones(hour.shape, bool)
        if self.hours:
            start, end = self.hours
            holds &= (hour >= start) & (hour < end) if start < end else (hour >= start) | (hour < end)
        if self.weekdays:
            holds &= np.array([day in self.weekdays for day in range(7)]).take(weekday)
        return holds

    def describes(self, priority: Ints, overdue: Bools, age_days: Floats) -> Bools:
        """Whether a task is one that the rule is about, for three arrays of one shape."""
        holds = np.ones(priority.shape, bool)
        if self.priority:
            holds &= (priority >= self.priority[0]) & (priority <= self.priority[1])
        if self.overdue is not None:
            holds &= overdue == self.overdue
        if self.min_age_days:
            holds &= age_days >= self.min_age_days
        if self.max_age_days:
            holds &= age_days < self.max_age_days
        return holds

    def matches(self, situation: Situation) -> Bools:
        """The candidates that it prefers or avoids just now: [candidate, user]."""
        described = self.describes(situation.priority, situation.overdue, situation.age_days)
        for condition in self.where:
            described &= condition.holds(situation)
        return described & self.is_due(situation)

    def is_due(self, situation: Situation) -> Bools:
        """Whether it is the rule's time, and the moment and the user are as it asks: [user]."""
        holds = self.applies(situation.hour, situation.weekday)
        for condition in self.when:
            holds &= condition.holds(situation)
        return holds


def narrow(rules: Sequence[Rule], situation: Situation, eligible: Bools) -> Bools:
    """What the rules, in order, leave of `eligible` [candidate, user].

    For a user whom it would leave with nothing, a rule is passed over.
    """
    for rule in rules:
        matches = rule.matches(situation)
        kept = eligible & (matches if rule.verb == "prefer" else ~matches)
        eligible = kept | (eligible & ~kept.any(axis=0))
    return eligible


@dataclass(frozen=True)
class PlaybookPolicy:
    """The base picks among what the rules leave, so its propensity is that of the whole."""

    base: Policy
    rules: Sequence[Rule]

    def start(self, n_users: int) -> State:
        return self.base.start(n_users)

    def choose(self, state: State, situation: Situation, eligible: Bools, noise: Noise) -> Choice:
        return self.base.choose(state, situation, narrow(self.rules, situation, eligible), noise)

    def learn(self, state: State, situation: Situation, position: Ints, reward: Floats, ok: Bools) -> Bools:
        return self.base.learn(state, situation, position, reward, ok)


def following(rules: Sequence[Rule], base: Policy) -> Policy:
    return PlaybookPolicy(base, rules) if rules else base


def repeats(rule: Rule, other: Rule) -> bool:
    """They keep the same tasks, and one applies whenever the other does."""
    mine, theirs = _moments_of(rule, other)
    kept = _tasks_kept_by(rule, other)
    return np.array_equal(kept[0], kept[1]) and bool((mine <= theirs).all() or (theirs <= mine).all())


def contradicts(rule: Rule, other: Rule) -> bool:
    """At some time both apply, and no task could satisfy both."""
    mine, theirs = _tasks_kept_by(rule, other)
    return bool(np.logical_and(*_moments_of(rule, other)).any() and not (mine & theirs).any())


def conflict(rule: Rule, others: Sequence[Rule]) -> str | None:
    """Why `rule` cannot stand beside `others`, if that is so."""
    for other in others:
        if repeats(rule, other):
            return f"It repeats “{other}”."
        if contradicts(rule, other):
            return f"It contradicts “{other}”: when both apply, no task satisfies both."
    return None


def _moments_of(*rules: Rule) -> list[Bools]:
    """For each rule, at which it applies of all the moments that these rules can tell apart."""
    hour, weekday = np.indices((24, 7))
    met = _cases([rule.when for rule in rules])
    return [np.outer(rule.applies(hour, weekday), each) for rule, each in zip(rules, met, strict=True)]


def _tasks_kept_by(*rules: Rule) -> list[Bools]:
    """For each rule, which it keeps of all the kinds of task that these rules can tell apart."""
    ages = [0.0, *(age for rule in rules for age in (rule.min_age_days, rule.max_age_days) if age)]
    priority, overdue, age_days = np.meshgrid([1, 2, 3, 4], [False, True], ages)
    met = _cases([rule.where for rule in rules])
    return [
        np.outer(rule.describes(priority, overdue, age_days), each) == (rule.verb == "prefer")
        for rule, each in zip(rules, met, strict=True)
    ]


def _cases(clauses: Sequence[Sequence[Condition]]) -> Bools:
    """Every way in which some of these clauses can be met while the others are not: [clause, case]."""
    cases = {(True,) * len(clauses)}
    for name in {condition.feature for clause in clauses for condition in clause}:
        about = [[each for each in clause if each.feature == name] for clause in clauses]
        values = [value for clause in about for each in clause for value in each.examples()]
        met = {tuple(all(each.accepts(value) for each in clause) for clause in about) for value in values}
        cases = {tuple(map(all, zip(*both, strict=True))) for both in product(cases, met)}
    return np.array(sorted(cases)).T
