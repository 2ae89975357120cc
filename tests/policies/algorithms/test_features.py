from math import cos, pi, sin

import numpy as np
import pytest

from policies.algorithms.catalog import BUILT_IN
from policies.algorithms.features import FEATURE_SETS
from policies.algorithms.situation import Situation

SITUATION = Situation(
    hour=np.array([9]),
    weekday=np.array([2]),
    priority=np.array([[3], [4], [1]]),
    overdue=np.array([[True], [False], [False]]),
    age_days=np.array([[7.5], [45.0], [0.0]]),
)
HOUR = {"hour sin": sin(2 * pi * 9 / 24), "hour cos": cos(2 * pi * 9 / 24)}
WEEKDAY = {"weekday sin": sin(2 * pi * 2 / 7), "weekday cos": cos(2 * pi * 2 / 7)}
TASKS = [
    {"overdue": 1, "age": 0.25, "priority": 2 / 3},
    {"overdue": 0, "age": 1, "priority": 1},
    {"overdue": 0, "age": 0, "priority": 0},
]


@pytest.mark.parametrize("candidate", range(3))
def test_each_policy_sees_the_features_that_it_is_documented_to(candidate):
    task, times = TASKS[candidate], HOUR | WEEKDAY
    products = {f"{time} × {term}": times[time] * task[term] for time in times for term in task}
    expected = {
        "linucb-v1": HOUR | task,
        "egreedy-v1": times | task,
        "linucb-v2": times | task | {"bias": 1} | products,
    }
    for name, features in expected.items():
        encoded = FEATURE_SETS[BUILT_IN[name].feature_set].encode(SITUATION).values()[:, candidate, 0]
        assert dict(zip(BUILT_IN[name].feature_names, encoded, strict=True)) == pytest.approx(features)


def test_priority_first_picks_the_most_urgent_task():
    policy = BUILT_IN["priority-first"].build()
    choice = policy.choose({}, SITUATION, np.ones((3, 1), bool), lambda n: np.full((n, 1), 0.9))
    assert (choice.position[0], choice.propensity[0]) == (1, 1)


@pytest.mark.parametrize("name", FEATURE_SETS)
def test_products_with_the_factors_equal_products_with_the_features(name):
    features = FEATURE_SETS[name].encode(SITUATION)
    values = features.values()[..., 0]
    matrix = np.random.default_rng(0).normal(size=(len(values), len(values), 1))
    np.testing.assert_allclose(features.dot(matrix[0])[:, 0], matrix[0, :, 0] @ values)
    np.testing.assert_allclose(
        features.squared_norm(matrix)[:, 0], ((matrix[..., 0] @ values) ** 2).sum(axis=0)
    )


@pytest.mark.parametrize("name", FEATURE_SETS)
def test_a_picks_features_are_those_that_it_was_scored_on(name):
    values = FEATURE_SETS[name].encode(SITUATION).values()
    for position in range(values.shape[1]):
        picked = FEATURE_SETS[name].encode_picks(SITUATION, np.array([position]))
        assert picked.tolist() == values[:, position].tolist()


def test_too_few_weights_are_refused_and_spare_ones_are_left_out():
    features = FEATURE_SETS["base"].encode(SITUATION)
    assert features.dot(np.ones((9, 1))).tolist() == features.dot(np.ones((5, 1))).tolist()
    with pytest.raises(ValueError, match="do not fit 5 features"):
        features.dot(np.ones((4, 1)))
