"""The model's lift where sizes are far from normal or log-normal."""

import numpy as np
import pytest

from simulations.experiments.model.forest import fit_forest
from simulations.experiments.model.posterior import interval
from simulations.experiments.model.sample import Sample
from simulations.experiments.model.sizes import ForestSize

QUICK = ForestSize(baseline_trees=4, effect_trees=4, warm_start=6, burn_in=8, draws=40, chains=4)


def some(rng, share, treated):
    return rng.random(len(treated)) < share


def cheap_sales(rng, treated):
    return some(rng, 0.5, treated) * np.where(treated & some(rng, 0.3, treated), 0.99, 49)


def mixture(rng, treated):
    large = some(rng, np.where(treated, 0.1, 0.2), treated)
    return some(rng, 0.4, treated) * rng.gamma(4, np.where(large, 50, 2.5))


def rare_large_orders(rng, treated):
    usual = rng.exponential(np.where(treated, 22, 20))
    return np.where(some(rng, np.where(treated, 0.002, 0.01), treated), 2000, usual)


def wider_spread(rng, treated):
    shape = np.where(treated, 0.3, 10)
    return some(rng, 0.5, treated) * rng.gamma(shape, 30 / shape)


def rare_conversions(rng, treated):
    return some(rng, np.where(treated, 0.018, 0.006), treated) * 1.0


def refunds(rng, treated):
    return some(rng, 0.5, treated) * np.where(some(rng, np.where(treated, 0.3, 0.05), treated), -40, 20)


TRUE_LIFTS = {
    cheap_sales: 0.5 * 0.3 * (0.99 - 49),
    mixture: 0.4 * -0.1 * (200 - 10),
    rare_large_orders: (0.002 * 2000 + 0.998 * 22) - (0.01 * 2000 + 0.99 * 20),
    wider_spread: 0,
    rare_conversions: 0.012,
    refunds: 0.5 * 0.25 * (-40 - 20),
}
each_shape = pytest.mark.parametrize("shape", TRUE_LIFTS, ids=lambda shape: shape.__name__)


def fitted(shape, seed, n=2000):
    """Draws of the mean lift, and the sample."""
    rng = np.random.default_rng(seed)
    treated = rng.random(n) < 0.5
    sample = Sample(rng.random((n, 2)), treated * 1, shape(rng, treated), np.full((n, 2), 0.5))
    return fit_forest(sample, QUICK, seed).lift(1).mean(axis=0), sample


@each_shape
def test_the_mean_lift_and_its_uncertainty_are_those_of_the_outcomes(shape):
    draws, sample = fitted(shape, 0)
    control, treated = (sample.outcomes[sample.arms == arm] for arm in (0, 1))
    error = np.sqrt(control.var() / len(control) + treated.var() / len(treated))
    assert draws.mean() == pytest.approx(treated.mean() - control.mean(), abs=0.75 * error)
    assert draws.std() == pytest.approx(error, rel=0.4)


@pytest.mark.study
def test_the_mean_lifts_intervals_cover_the_truth():
    covered = {shape.__name__: 0 for shape in TRUE_LIFTS}
    for shape, truth in TRUE_LIFTS.items():
        for seed in range(100, 140):
            low, high = interval(fitted(shape, seed)[0])
            covered[shape.__name__] += int(low <= truth <= high)
    assert sum(covered.values()) >= 0.85 * 40 * len(covered), covered
    assert min(covered.values()) >= 30, covered
