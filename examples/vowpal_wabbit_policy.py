"""A Vowpal Wabbit model for each user, compared with two built-in policies.

pip install vowpalwabbit
python examples/vowpal_wabbit_policy.py
"""

import itertools
import random
from typing import Any

from vowpalwabbit import Workspace

from simulations import PerUser, StudyResult, compare

Fields = dict[str, Any]


class VowpalWabbit:
    def __init__(self, seed: int) -> None:
        # Each user has a model, so its table of weights is kept small.
        self._model = Workspace("--cb_explore_adf --epsilon 0.1 -q CT --bit_precision 10 --quiet")
        self._random = random.Random(seed)
        self._offered: list[Fields] = []
        self._chances: dict[str, float] = {}

    def choose(self, context: Fields, candidates: list[Fields]) -> str:
        chances = self._model.predict([_shared(context), *map(_task, candidates)])
        ids: list[str] = [candidate["id"] for candidate in candidates]
        self._offered, self._chances = candidates, dict(zip(ids, chances, strict=True))
        return self._random.choices(ids, chances)[0]

    def learn(self, context: Fields, candidate: Fields, reward: float) -> None:
        # In a study's history another policy picks, and then there was no call to `choose`.
        offered = self._offered if candidate["id"] in self._chances else [candidate]
        # Vowpal Wabbit takes a cost, and the probability of the pick.
        label = f"0:{-reward}:{self._chances.get(candidate['id'], 1)} "
        lines = [(label if each["id"] == candidate["id"] else "") + _task(each) for each in offered]
        self._model.learn([_shared(context), *lines])
        self._chances = {}


def _shared(context: Fields) -> str:
    return f"shared |C {'morning' if context['hour_of_day'] < 12 else 'later'}"


def _task(candidate: Fields) -> str:
    task = candidate["features"]
    age = min(task["task_age_days"] / 30, 1)
    return f"|T priority:{(task['priority'] - 1) / 3} overdue:{int(task['is_overdue'])} age:{age}"


def study(n_users: int = 400) -> StudyResult:
    seeds = itertools.count()
    mine = PerUser("vowpal-wabbit", lambda: VowpalWabbit(next(seeds)))
    return compare(["random", "egreedy-v1", mine], n_users=n_users, n_rounds=40, seed=1)


if __name__ == "__main__":
    print(study())
