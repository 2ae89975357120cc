"""The cells within which a persona reacts alike: a part of the week, a kind of task, and own features."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from policies.algorithms.arrays import Ints
from policies.algorithms.feature_list import AGE_CAP_DAYS, Feature
from policies.algorithms.situation import Situation
from policies.algorithms.terms import EVENING_STARTS, MORNING_ENDS, SATURDAY
from simulations.logs.features import LogFeatures
from simulations.logs.importer.log import Log
from simulations.logs.situations import Situations
from simulations.records.tasks import AGE_STEP_DAYS

# One hour of the morning, of the day and of the evening, and one weekday and one day of the weekend.
_HOURS = np.array([MORNING_ENDS - 1, MORNING_ENDS, EVENING_STARTS])
_WEEKDAYS = np.array([0, SATURDAY])
_SHAPE = (len(_HOURS), len(_WEEKDAYS), 4, 2, int(AGE_CAP_DAYS / AGE_STEP_DAYS) + 1)


def cells_of(log: Log, rows: Ints, own: Mapping[str, Feature]) -> tuple[Ints, Situation]:
    """The cell of each of `rows`, and each cell as a user with one candidate."""
    situations, usual = Situations(LogFeatures.of_chosen(log), own), _default_cells(log, rows)
    keys = np.vstack([usual, *situations.chosen(rows).features.values()])
    _, first, cell = np.unique(keys, axis=1, return_index=True, return_inverse=True)
    part_of_day, weekend, priority, overdue, age = np.unravel_index(usual[first], _SHAPE)
    return cell.ravel(), replace(
        situations.chosen(rows[first]),
        hour=_HOURS[part_of_day],
        weekday=_WEEKDAYS[weekend],
        priority=priority[np.newaxis] + 1,
        overdue=overdue[np.newaxis] == 1,
        age_days=age[np.newaxis] * AGE_STEP_DAYS,
    )


def _default_cells(log: Log, rows: Ints) -> Ints:
    """A time that the log leaves out counts as a weekday noon, when every term of time is zero."""
    none = np.zeros(len(rows), int)
    part_of_day = (
        none + 1 if log.hour is None else np.digitize(log.hour[rows], [MORNING_ENDS, EVENING_STARTS])
    )
    axes = [part_of_day, none if log.weekday is None else log.weekday[rows] >= SATURDAY, none, none, none]
    if tips := log.tip and log.tip.take(rows):
        axes[2:] = tips.priority - 1, tips.overdue, np.minimum(tips.age_days, AGE_CAP_DAYS) // AGE_STEP_DAYS
    return np.asarray(np.ravel_multi_index([axis.astype(np.intp) for axis in axes], _SHAPE))
