import numpy as np
import pytest

from oo_admin.errors import InvalidInput
from simulations.experiments.core.checks import check_round, misfits
from simulations.experiments.core.data import RoundData
from simulations.experiments.core.pool import PooledRounds
from simulations.experiments.core.schedule import Schedule
from tests.simulations.experiments.core.scripted import TREATMENTS, changed, start, visit

THREE = RoundData(
    experiment_id="experiment",
    metric="outcome",
    visitor_ids=["007", "é", 3],
    covariates={"age": [30, None, 41.5], "cell": ["x.y", "", "z"], "blank": [None] * 3},
    cell=["control", "explore", "explore"],
    treatment=TREATMENTS,
    outcome=[0, 1.5, 0],
    propensities={name: [0.33] * 3 for name in TREATMENTS},
)


@pytest.mark.parametrize("truth", [None, {name: [1, 2, 3] for name in TREATMENTS}])
def test_data_comes_back_from_its_bytes(truth):
    data = changed(THREE, truth=truth)
    back = RoundData.from_bytes(memoryview(data.to_bytes()))
    np.testing.assert_equal(vars(back), vars(data))
    assert list(back.visitor_ids) == ["007", "é", "3"]
    assert list(back.covariates["cell"]) == ["x.y", None, "z"]


def test_a_buffer_that_is_reused_does_not_change_earlier_data():
    buffer = np.ones(3)
    data = changed(THREE, outcome=buffer, covariates={"age": buffer})
    buffer[:] = 9
    assert data.outcome.sum() == data.covariates["age"].sum() == 3


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"visitor_ids": []}, "at least one visitor"),
        ({"visitor_ids": [1, 2, 1]}, "'1' appears more than once"),
        ({"outcome": [0, None, 0]}, "Value 2 is empty"),
        ({"outcome": [0, "x", 0]}, "Must be numbers"),
        ({"outcome": [0]}, "each of the 3 visitors"),
        ({"covariates": {"age": [1, 2, np.inf]}}, "age: Must be finite"),
        ({"cell": ["control", "explore", "x"]}, "'3' has a cell"),
        ({"treatment": ["a", "b", "d"]}, "no propensities"),
        ({"propensities": {"a": [1] * 3, "b": [0] * 3, "c": [0] * 3}}, "propensity of 0"),
        ({"propensities": {name: [0.5] * 3 for name in TREATMENTS}}, "sum to 1"),
        ({"propensities": {name: [2] * 3 for name in TREATMENTS}}, "outside 0 to 1"),
        ({"truth": {"a": [1] * 3}}, "same treatments"),
        ({"experiment_id": "other"}, "experiment 'other'"),
        ({"metric": "clicks"}, "metric 'clicks'"),
        ({"treatment": ["a", "b", "b"]}, "No visitor was given 'c'"),
        ({"propensities": {name: [0.25] * 3 for name in "abcd"}}, "exactly a, b, c"),
    ],
)
def test_bad_data_is_refused_with_its_cause(fields, message):
    with pytest.raises(InvalidInput, match=message):
        check_round(start(), [], changed(THREE, **fields))


def test_data_that_contradicts_earlier_rounds_is_refused():
    with pytest.raises(InvalidInput, match="'007' was already in an earlier round"):
        check_round(start(), [THREE], THREE)
    simulated = visit(0, start().plan)
    with pytest.raises(InvalidInput, match="every round or in none"):
        check_round(start(), [simulated], THREE)
    ages = changed(simulated, truth=None, covariates={"age": range(200)})
    with pytest.raises(InvalidInput, match="now has 'n/a'"):
        check_round(start(), [ages], changed(THREE, covariates={"age": [1, "n/a", 3]}))


def test_rounds_are_pooled_although_their_covariates_differ():
    first = changed(THREE, covariates={"kids": [1, 2, 2], "age": [1, 2, 3]})
    second = changed(THREE, covariates={"kids": ["2", "3+", None], "age": ["4", "5", ""], "new": list("xyz")})
    pool = PooledRounds.of([first, second], TREATMENTS)
    assert list(pool.covariates["kids"]) == ["1", "2", "2", "2", "3+", None]
    assert list(pool.covariates["new"]) == [None, None, None, "x", "y", "z"]
    np.testing.assert_equal(pool.covariates["age"], [1, 2, 3, 4, 5, np.nan])
    assert np.isfinite(pool.sample.covariates).all()


def test_counts_that_do_not_fit_the_plan_are_named():
    plan = start(schedule=Schedule.fixed(200)).plan
    data = visit(0, plan)
    assert misfits(plan, data) == []
    assert "asked for 200" in misfits(plan, THREE)[0]
    found = " ".join(misfits(plan, changed(data, cell=["control"] * 200, treatment=["b"] * 200)))
    assert "The Control cell has 200 visitors, where the plan expects about 100." in found
    assert "200 of the Control cell's visitors did not get 'a'." in found
    assert "'c' went to 0 visitors, where its propensities expect about 33." in found
