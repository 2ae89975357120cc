"""Feature sets: how a situation becomes the numbers that a linear policy weighs."""

from dataclasses import dataclass

import numpy as np

from policies.algorithms.arrays import Floats
from policies.algorithms.situation import Situation

TASK_TERMS = ("overdue", "age", "priority")
HOUR_TERMS = ("hour sin", "hour cos")
WEEKDAY_TERMS = ("weekday sin", "weekday cos")


def _circle(period: int) -> Floats:
    angles = 2 * np.pi * np.arange(period) / period
    return np.stack([np.sin(angles), np.cos(angles)])


_HOURS = _circle(24)
_WEEKDAYS = _circle(7)


@dataclass(frozen=True)
class FeatureSet:
    description: str
    weekday: bool = False
    crossed: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        names = (*HOUR_TERMS, *TASK_TERMS, *(WEEKDAY_TERMS if self.weekday else ()))
        if not self.crossed:
            return names
        times = [name for name in names if name not in TASK_TERMS]
        return (*names, "bias", *(f"{time} × {task}" for time in times for task in TASK_TERMS))

    def encode(self, situation: Situation) -> Floats:
        """[feature, candidate, user], in the order of `names`."""
        tasks = situation.task_terms
        times = _HOURS.take(situation.hour, axis=1)
        if self.weekday:
            times = np.concatenate([times, _WEEKDAYS.take(situation.weekday, axis=1)])
        times = times[:, np.newaxis]
        plain = len(times) + len(tasks)

        features = np.empty((len(self.names), *tasks.shape[1:]))
        features[:2] = times[:2]
        features[2:5] = tasks
        features[5:plain] = times[2:]
        if self.crossed:
            features[plain] = 1
            products = features[plain + 1 :].reshape(len(times), *tasks.shape)
            np.multiply(times[:, np.newaxis], tasks, out=products)
        return features


FEATURE_SETS = {
    "base": FeatureSet("The hour, and the task's overdue flag, age and priority."),
    "weekday": FeatureSet("The base features and the weekday.", weekday=True),
    "crossed": FeatureSet(
        "The weekday features, a bias, and hour and weekday multiplied by each task feature, "
        "so that the ranking can change with the time.",
        weekday=True,
        crossed=True,
    ),
}
