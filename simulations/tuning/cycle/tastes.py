"""What the contrasts say about which tasks pay, when, and for which persona.

An attempt's total is mostly luck, so attempts are contrasted round by round: each pick's reward and task
are taken relative to the other attempts at the same round, which removes the user, the time and the
tasks on offer.
"""

from dataclasses import dataclass

import numpy as np

from policies.algorithms.arrays import Floats, Ints
from simulations.engine.world import FIRST_HOUR, LAST_HOUR
from simulations.records.tasks import Tasks
from simulations.tuning.cycle.interfaces import ContrastedEpisodes

AGE_EDGES_DAYS = (2, 7, 14)
WEEKDAYS, WEEKEND = (0, 1, 2, 3, 4), (5, 6)

# A kind of task is a priority, being overdue or not, and a band of age. A time is an hour of a weekday or
# of the weekend.
_KINDS = (4, 2, len(AGE_EDGES_DAYS) + 1)
_TIMES = (2, LAST_HOUR - FIRST_HOUR + 1)
N_KINDS, N_TIMES = int(np.prod(_KINDS)), int(np.prod(_TIMES))
_PRIORITY, _OVERDUE, _AGE = np.indices(_KINDS).reshape(3, -1)
# [kind, trait]. One trait adds less to a task that another already makes welcome, hence the products.
TRAITS = np.column_stack(
    [
        *(level == _PRIORITY for level in range(1, _KINDS[0])),
        _OVERDUE,
        *(band == _AGE for band in range(1, _KINDS[2])),
        *((level <= _PRIORITY) * trait for level in (2, 3) for trait in (_OVERDUE, _AGE == 0)),
        (_PRIORITY >= 2) * (_AGE >= 2),
        _OVERDUE * (_AGE == 0),
    ]
).astype(float)
# [time]: an hour and a weekday that it stands for.
TIME_HOUR = FIRST_HOUR + np.arange(N_TIMES) % _TIMES[1]
TIME_WEEKDAY = np.repeat([WEEKDAYS[0], WEEKEND[0]], _TIMES[1])

_RIDGE = np.eye(TRAITS.shape[1])


def kind_of(tasks: Tasks) -> Ints:
    age = np.digitize(tasks.age_days, AGE_EDGES_DAYS)
    return np.ravel_multi_index((tasks.priority - 1, tasks.overdue, age), _KINDS)


def time_of(hour: Ints, weekday: Ints) -> Ints:
    return np.ravel_multi_index((weekday >= WEEKEND[0], hour - FIRST_HOUR), _TIMES)


@dataclass(frozen=True)
class FittedTastes:
    """A ridge regression of reward on the task's traits, for each persona that was met, at each time."""

    persona: Ints  # [episode], numbered without gaps
    worth: Floats  # [persona, time, trait]
    covariance: Floats  # [persona, time, trait, trait]
    noise: float  # the standard deviation of one reward


def learn_tastes(evidence: ContrastedEpisodes) -> FittedTastes:
    judged = ~np.isnan(evidence.reward)  # [sample, round, episode]
    kinds = np.take_along_axis(kind_of(Tasks(evidence.tasks)), (evidence.position * judged).swapaxes(0, 1), 1)
    # [round, episode, sample, the traits and then the reward]
    picks = np.concatenate(
        [TRAITS[kinds.swapaxes(1, 2)], np.nan_to_num(evidence.reward).transpose(1, 2, 0)[..., np.newaxis]], -1
    )
    counted = judged.transpose(1, 2, 0)[..., np.newaxis]
    attempts = np.maximum(counted.sum(axis=2, keepdims=True), 1)
    picks -= (picks * counted).sum(axis=2, keepdims=True) / attempts
    picks *= counted
    products = picks.swapaxes(2, 3) @ picks  # [round, episode, column, column]
    variance = float(products[..., -1, -1].sum() / (attempts - 1).sum())

    persona = np.unique(evidence.persona, return_inverse=True)[1]
    cell = persona * N_TIMES + time_of(evidence.hour, evidence.weekday)
    worth, inverse = _regress(_summed(products, cell, (int(persona.max()) + 1, N_TIMES)))
    return FittedTastes(persona, worth, variance * inverse, variance**0.5)


def _summed(products: Floats, cell: Ints, shape: tuple[int, int]) -> Floats:
    """The products of the rounds in each cell, added up: [*shape, column, column]."""
    entries = products.reshape(cell.size, -1).T
    sums = [np.bincount(cell.ravel(), entry, shape[0] * shape[1]) for entry in entries]
    return np.array(sums, float).T.reshape(*shape, *products.shape[-2:])


def _regress(products: Floats) -> tuple[Floats, Floats]:
    inverse = np.linalg.inv(products[..., :-1, :-1] + _RIDGE)
    return np.einsum("...ab,...b->...a", inverse, products[..., :-1, -1]), inverse
