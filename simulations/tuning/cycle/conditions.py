"""The rules that the search can write: any of these kinds of task, at any of these times."""

from functools import cache
from itertools import combinations, product
from typing import Any

import numpy as np

from policies.algorithms.arrays import Floats
from policies.algorithms.playbook import Rule
from simulations.engine.world import FIRST_HOUR, LAST_HOUR
from simulations.tuning.cycle.tastes import AGE_EDGES_DAYS, TIME_HOUR, TIME_WEEKDAY, WEEKDAYS, WEEKEND

Fields = dict[str, Any]

_PRIORITY: list[Fields] = [{"priority": each} for each in ((1, 1), (1, 2), (1, 3), (2, 4), (3, 4), (4, 4))]
_OVERDUE: list[Fields] = [{"overdue": True}, {"overdue": False}]
_AGE: list[Fields] = [{bound: days} for bound in ("max_age_days", "min_age_days") for days in AGE_EDGES_DAYS]


@cache
def timeless_rules() -> list[Rule]:
    """With one or two conditions on the task. Of two ways to say the same thing, the plainer is kept."""
    plain: list[Fields] = [{"priority": (1, 2)}, {"priority": (3, 4)}, {"priority": (1, 1)}]
    plain += [{"priority": (4, 4)}, {"overdue": True}, *({"max_age_days": days} for days in AGE_EDGES_DAYS)]
    pairs = [
        first | second
        for families in combinations((_PRIORITY, _OVERDUE, _AGE), 2)
        for first, second in product(*families)
    ]
    said = [("prefer", fields) for fields in (*plain, *pairs)]
    said += [("avoid", fields) for fields in (*plain[2:5], *pairs)]
    said += [("prefer", {"min_age_days": days}) for days in AGE_EDGES_DAYS]
    return [Rule.model_validate({"verb": verb, **fields}) for verb, fields in said]


@cache
def windows() -> tuple[list[Fields], Floats]:
    """Each run of hours on all days, weekdays or weekends, and the times that it covers: [window, time]."""
    edges = (0, *range(FIRST_HOUR + 1, LAST_HOUR + 1), 24)
    fields: list[Fields] = [
        {"hours": hours, "weekdays": days}
        for days in (None, WEEKDAYS, WEEKEND)
        for hours in combinations(edges, 2)
    ]
    covered = [at_times(timeless_rules()[0], each).applies(TIME_HOUR, TIME_WEEKDAY) for each in fields]
    return fields, np.array(covered, float)


def at_times(rule: Rule, window: Fields) -> Rule:
    return Rule.model_validate(rule.model_dump() | window)


@cache
def n_conditions() -> Floats:
    """How much there is to read: [timeless rule, window]."""
    of_tasks = [len(rule.model_dump(exclude_none=True)) - 1 for rule in timeless_rules()]
    of_times = [
        (each["hours"][0] > 0) + (each["hours"][1] < 24) + bool(each["weekdays"]) for each in windows()[0]
    ]
    counts: Floats = np.add.outer(of_tasks, of_times)
    return counts
