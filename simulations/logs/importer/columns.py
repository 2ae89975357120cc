"""A log's plain columns, each read and checked. A refusal names the row and the column."""

from collections.abc import Mapping

import numpy as np

from oo_admin.tables.table import Table
from policies.algorithms.arrays import Floats, Ints
from policies.algorithms.rewards import Action
from simulations.logs.importer.log import Tips

REACTIONS = {action.label: action.value for action in Action} | {
    "dismissed": Action.DISMISS.value,
    "snoozed": Action.SNOOZE.value,
}
PRIORITY_RULE = "A priority is a whole number from 1 to 4."
AGE_RULE = "An age is a number of days, 0 or more."

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAYS = {name: number for number, day in enumerate(_DAYS) for name in (day, day[:3])}
# Within these, sums of squared weights and rewards cannot overflow.
LARGEST = 1e15
SMALLEST_PROPENSITY = 1e-30


def read_rewards(table: Table, name: str) -> Floats:
    rewards = table.numbers(name)
    table.refuse(np.isnan(rewards), name, "Every decision needs a reward that is a number.")
    table.refuse(np.abs(rewards) > LARGEST, name, "That is too large for a reward.")
    return rewards


def read_propensities(table: Table, name: str) -> Floats:
    chances = table.numbers(name)
    table.refuse(
        ~((chances > 0) & (chances <= 1)),
        name,
        "A propensity is the chance that the logged action had: above 0 and at most 1.",
    )
    table.refuse(chances < SMALLEST_PROPENSITY, name, "That is too small for an action that was chosen.")
    return chances


def read_target(table: Table, name: str) -> Floats:
    chances = table.numbers(name)
    table.refuse(~((chances >= 0) & (chances <= 1)), name, "A target's probability is from 0 to 1.")
    return chances


def read_reactions(table: Table, name: str) -> Ints:
    return _words(table, name, REACTIONS, "A reaction is done, snooze or dismiss.")


def read_dwell(table: Table, name: str, unit: str, reaction: Ints) -> Ints:
    """In milliseconds."""
    dwell = table.numbers(name)
    table.refuse(np.isnan(dwell) & (reaction == Action.DONE), name, "A tip that was done needs a dwell time.")
    table.refuse(dwell < 0, name, "A dwell time cannot be negative.")
    table.refuse(dwell > LARGEST, name, "That is too large for a dwell time.")
    milliseconds: Ints = np.round(np.nan_to_num(dwell) * (1000 if unit == "s" else 1)).astype(np.int64)
    return milliseconds


def read_hours(table: Table, name: str) -> Ints:
    return _whole(table, name, range(24), "An hour is a whole number from 0 to 23.")


def read_weekdays(table: Table, name: str) -> Ints:
    rule = "A weekday is its English name, or a number from 0 for Monday to 6 for Sunday."
    if any(label.casefold() in _WEEKDAYS for label in table.categories(name).labels):
        return _words(table, name, _WEEKDAYS, rule)
    return _whole(table, name, range(7), rule)


def read_tips(table: Table, priority: str, overdue: str, age: str) -> Tips:
    age_days = table.numbers(age)
    table.refuse(~(age_days >= 0), age, AGE_RULE)
    return Tips(_whole(table, priority, range(1, 5), PRIORITY_RULE), table.booleans(overdue), age_days)


def _whole(table: Table, name: str, allowed: range, rule: str) -> Ints:
    numbers = table.numbers(name)
    table.refuse(~np.isin(numbers, allowed), name, rule)
    return numbers.astype(np.uint8)


def _words(table: Table, name: str, meanings: Mapping[str, int], rule: str) -> Ints:
    words = table.categories(name)
    values = np.array([*(meanings.get(label.casefold(), -1) for label in words.labels), -1])[words.codes]
    table.refuse(values < 0, name, rule)
    return values.astype(np.uint8)
