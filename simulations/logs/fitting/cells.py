"""The cells within which a persona reacts alike: a part of the week times a kind of task."""

import numpy as np

from policies.algorithms.arrays import Floats, Ints
from policies.algorithms.feature_list import AGE_CAP_DAYS
from policies.algorithms.situation import Situation
from policies.algorithms.terms import EVENING_STARTS, FRESH_DAYS, MORNING_ENDS, SATURDAY
from simulations.logs.importer.log import Tips
from simulations.records.scenario import TERMS
from simulations.records.tasks import AGE_STEP_DAYS

# One hour of the morning, of the day and of the evening, and one weekday and one day of the weekend.
_HOURS = np.array([MORNING_ENDS - 1, MORNING_ENDS, EVENING_STARTS])
_WEEKDAYS = np.array([0, SATURDAY])
_SHAPE = (len(_HOURS), len(_WEEKDAYS), 4, 2, int(AGE_CAP_DAYS / AGE_STEP_DAYS) + 1)


def cells_of(hour: Ints, weekday: Ints, tips: Tips) -> Ints:
    age = np.minimum(tips.age_days, AGE_CAP_DAYS) // AGE_STEP_DAYS
    part_of_day = np.digitize(hour, [MORNING_ENDS, EVENING_STARTS])
    axes = (part_of_day, weekday >= SATURDAY, tips.priority - 1, tips.overdue, age)
    return np.asarray(np.ravel_multi_index([axis.astype(np.intp) for axis in axes], _SHAPE))


def situation_of(cells: Ints) -> Situation:
    """Each cell as a user with one candidate."""
    part_of_day, weekend, priority, overdue, age = np.unravel_index(cells, _SHAPE)
    return Situation(
        hour=_HOURS[part_of_day],
        weekday=_WEEKDAYS[weekend],
        priority=priority[np.newaxis] + 1,
        overdue=overdue[np.newaxis] == 1,
        age_days=age[np.newaxis] * AGE_STEP_DAYS,
    )


def terms_of(cells: Ints) -> Floats:
    """[cell, term], in the order of `TERMS`."""
    situation = situation_of(cells)
    hour, always = situation.hour, np.ones(len(cells))
    overdue, age, priority = situation.task_terms[:, 0]
    times = np.array([always, hour < MORNING_ENDS, hour >= EVENING_STARTS, situation.weekday >= SATURDAY])
    tasks = np.array([always, priority, overdue, age, situation.age_days[0] < FRESH_DAYS])
    terms: Floats = np.einsum("ac,bc->cab", times, tasks).reshape(len(cells), len(TERMS))
    return terms
