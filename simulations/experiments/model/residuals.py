"""Corrections that tie each arm's mean to its observed outcomes, whatever their distribution.

A forest assumes a shape for its errors, and its prior pulls effects toward zero. What it then misses is left
in its residuals, whose mean is taken with each visitor weighted by one over their propensity. Each draw
reweights the visitors by a Bayesian bootstrap (Rubin, 1981), so the uncertainty is the data's own too.
"""

from collections.abc import Iterator

import numpy as np

from policies.algorithms.arrays import Floats, Ints
from simulations.experiments.model.sample import Sample

# Each arm borrows this many residuals from all arms, or one with a single outcome would be sure of its mean.
_BORROWED = 3
# A recorded propensity may have been rounded to zero.
_LEAST_PROPENSITY = 1e-3


def size_shifts(sample: Sample, fitted: Floats, rng: np.random.Generator) -> Floats:
    """[arm, draw], to add to the sizes. `fitted` is [visitor, draw], under each visitor's own arm."""
    residuals = sample.outcomes[:, None] - fitted
    shifts = []
    for own, weights in _bootstrap(sample, fitted.shape[1], rng):
        borrowed = rng.choice(residuals.mean(axis=1), (_BORROWED, fitted.shape[1]))
        weights = np.vstack([weights, rng.exponential(size=borrowed.shape)])
        shifts.append(np.average(np.vstack([residuals[own], borrowed]), axis=0, weights=weights))
    return np.array(shifts)


def probit_shifts(sample: Sample, fitted: Floats, rng: np.random.Generator) -> Floats:
    """The same for 0/1 outcomes, on the probit scale: a Newton step toward a mean residual of zero."""
    from scipy.special import ndtr

    shifts = []
    for own, weights in _bootstrap(sample, fitted.shape[1], rng):
        missed = (weights * (sample.outcomes[own, None] - ndtr(fitted[own]))).sum(axis=0)
        slope = (weights * np.exp(-np.square(fitted[own]) / 2)).sum(axis=0) / np.sqrt(2 * np.pi)
        # The 1 damps the step where outcomes are too few to say how far to go.
        shifts.append(missed / (slope + 1))
    return np.array(shifts)


def _bootstrap(sample: Sample, n_draws: int, rng: np.random.Generator) -> Iterator[tuple[Ints, Floats]]:
    """Each arm's visitors, and their weights [visitor, draw], which average about 1."""
    for arm in range(sample.n_arms):
        own = np.flatnonzero(sample.arms == arm)
        inverse = 1 / np.maximum(sample.propensities[own, arm, None], _LEAST_PROPENSITY)
        yield own, inverse / inverse.sum() * len(own) * rng.exponential(size=(len(own), n_draws))
