import numpy as np
import pytest
from pydantic import ValidationError
from scipy.special import ndtr, ndtri

from oo_admin.errors import InvalidInput
from simulations.experiments.model.calibration import Calibration, Coverage, count_coverage
from simulations.experiments.model.posterior import Posterior
from simulations.experiments.model.truth import against_truth


def experiment(seed, error, n_arms=3, n=1000):
    """Draws that claim a standard deviation of 1, about lifts that are off by `error` of them."""
    rng = np.random.default_rng(seed)
    outcomes = np.zeros((n_arms, n, 2))
    outcomes[1:] = rng.normal(0, error, (n_arms - 1, n, 1)) + np.array([-1, 1])
    return Posterior(np.ones_like(outcomes), outcomes), np.zeros((n, n_arms))


def calibrated(error, n_arms=3):
    pieces = (count_coverage(*experiment(seed, error, n_arms)) for seed in range(10))
    return Calibration.pool(pieces, metric="revenue", n_treatments=n_arms)


def test_the_map_matches_the_normal_curve():
    assert calibrated(2).actual_at(0.9) == pytest.approx(2 * ndtr(ndtri(0.95) / 2) - 1, abs=0.01)


@pytest.mark.parametrize("n_arms", [2, 3, 6])
@pytest.mark.parametrize("error", [0.5, 1, 2])
def test_it_corrects_fresh_intervals_that_are_too_wide_or_too_narrow(error, n_arms):
    posterior, truth = experiment(99, error, n_arms, n=10_000)
    metrics = against_truth(posterior, truth, truth, calibrated(error, n_arms).nominal_for(0.9))
    assert metrics.coverage == pytest.approx(0.9, abs=0.015)


def test_a_level_that_was_never_reached_gets_the_widest_measured():
    calibration = calibrated(50)
    assert calibration.nominal_for(0.9) == calibration.nominal[-1]


def test_stored_pieces_pool_to_the_same_map_in_any_order():
    stored = [count_coverage(*experiment(seed, 2)).model_dump_json() for seed in reversed(range(10))]
    pooled = Calibration.pool(map(Coverage.model_validate_json, stored), metric="revenue", n_treatments=3)
    assert Calibration.model_validate_json(pooled.model_dump_json()) == calibrated(2)


def test_another_metric_or_number_of_treatments_is_refused():
    calibration = calibrated(1)
    calibration.require("revenue", 3)
    with pytest.raises(InvalidInput, match="metric 'revenue', not 'clicks'"):
        calibration.require("clicks", 3)
    with pytest.raises(InvalidInput, match="3 treatments, not 4"):
        calibration.require("revenue", 4)


def test_nothing_cannot_be_pooled():
    with pytest.raises(InvalidInput, match="at least one"):
        Calibration.pool([], metric="revenue", n_treatments=3)


@pytest.mark.parametrize(
    ("nominal", "actual"), [((0.5, 0.9), (0.5,)), ((0.5, 0.9), (0.6, 0.5)), ((0.5, 1.0), (0.5, 1.0))]
)
def test_a_damaged_map_is_refused(nominal, actual):
    with pytest.raises(ValidationError):
        Calibration(metric="revenue", n_treatments=3, n_experiments=1, nominal=nominal, actual=actual)
