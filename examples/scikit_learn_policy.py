"""A scikit-learn model for each user, compared with two built-in policies.

python examples/scikit_learn_policy.py
"""

from typing import Any

from sklearn.linear_model import BayesianRidge

from simulations import PerUser, StudyResult, compare

Fields = dict[str, Any]

REFIT_EVERY = 5


class Optimist:
    """Shows the task whose reward could be highest, by a regression on this user's rewards."""

    def __init__(self) -> None:
        self._model = BayesianRidge(alpha_1=1, alpha_2=1, lambda_1=1, lambda_2=1)
        self._tasks: list[list[float]] = []
        self._rewards: list[float] = []

    def choose(self, context: Fields, candidates: list[Fields]) -> str:
        best = 0  # Candidates come in no order, so the first is a random one.
        if len(self._rewards) >= REFIT_EVERY:
            mean, deviation = self._model.predict([_row(each) for each in candidates], return_std=True)
            best = (mean + deviation).argmax()
        return str(candidates[best]["id"])

    def learn(self, context: Fields, candidate: Fields, reward: float) -> None:
        self._tasks.append(_row(candidate))
        self._rewards.append(reward)
        if len(self._rewards) % REFIT_EVERY == 0:
            self._model.fit(self._tasks, self._rewards)


def _row(candidate: Fields) -> list[float]:
    task = candidate["features"]
    return [(task["priority"] - 1) / 3, float(task["is_overdue"]), min(task["task_age_days"] / 30, 1)]


def study(n_users: int = 400) -> StudyResult:
    policies = ["random", "egreedy-v1", PerUser("scikit-learn", Optimist)]
    return compare(policies, n_users=n_users, n_rounds=40, seed=1)


if __name__ == "__main__":
    print(study())
