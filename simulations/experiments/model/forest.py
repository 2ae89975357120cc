"""The hurdle model: a probit forest for whether there is an outcome, and a log-normal one for its size."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from policies.algorithms.arrays import Floats, Ints
from simulations.experiments.model.causal_forest import CausalForest
from simulations.experiments.model.posterior import Posterior
from simulations.experiments.model.sample import CannotFit, Sample
from simulations.experiments.model.sizes import ForestSize

Fitter = Callable[[Sample, ForestSize, int], Posterior]

# Visitors times arms times draws. Memory goes with this, and draws are thinned to stay within it.
MOST_VALUES = 20_000_000
_FEWEST_DRAWS = 50
# An arm's variance is drawn toward that of all arms, as if by this many more outcomes.
_POOLED_OUTCOMES = 20
# A few scattered outcomes can put the mean of a log-normal anywhere. It is held to this times the largest.
_MOST_TIMES_LARGEST = 10


def most_visitors(n_arms: int) -> int:
    return MOST_VALUES // (n_arms * _FEWEST_DRAWS)


def fit_forest(sample: Sample, size: ForestSize, seed: int) -> Posterior:
    """The same sample, size and seed give the same draws. Raises `CannotFit`."""
    from scipy.special import ndtr

    sample.check()
    keep_every = _thinning(sample, size)
    sample = replace(sample, covariates=_ranks(sample.covariates))
    rng = np.random.default_rng(seed)
    chance_seed, size_seed = rng.integers(2**31, size=2).tolist()
    forest = partial(CausalForest, size=size, keep_every=keep_every)
    shape = (sample.n_arms, len(sample.arms), size.draws // keep_every)

    positive = sample.outcomes > 0
    if positive.all() or not positive.any():
        chance = _unvaried_chance(sample, shape, rng)
    else:
        whether = replace(sample, outcomes=positive.astype(float))
        chance = ndtr(forest(whether, probit=True, seed=chance_seed).fitted())

    sizes = sample.outcomes[positive].astype(float)
    if not sizes.size or np.allclose(sizes, sizes[0], rtol=1e-9, atol=0):
        return Posterior(chance, np.broadcast_to(np.float32(sizes[0] if sizes.size else 1), shape))
    logs = Sample(
        sample.covariates[positive], sample.arms[positive], np.log(sizes), sample.propensities[positive]
    )
    log_size = forest(logs, probit=False, seed=size_seed).predict(sample)
    residuals = logs.outcomes[:, None] - log_size[logs.arms, np.flatnonzero(positive)]
    log_size += _variances(residuals, logs.arms, sample.n_arms, rng)[:, None, :] / 2
    np.minimum(log_size, np.log(_MOST_TIMES_LARGEST * sizes.max()), out=log_size)
    return Posterior(chance, np.exp(log_size, out=log_size))


def _thinning(sample: Sample, size: ForestSize) -> int:
    n_visitors, most = len(sample.arms), most_visitors(sample.n_arms)
    if n_visitors > most:
        raise CannotFit(
            f"With {sample.n_arms} treatments the model holds at most {most:,} visitors, not {n_visitors:,}."
        )
    return -(-n_visitors * sample.n_arms * size.draws // MOST_VALUES)


def _ranks(covariates: Floats) -> Floats:
    """stochtree proposes cuts evenly over a covariate's range, which would waste them on a long tail."""
    if not covariates.shape[1]:
        return np.zeros((len(covariates), 1))
    return np.column_stack([np.unique(each, return_inverse=True)[1] for each in covariates.T]).astype(float)


def _unvaried_chance(sample: Sample, shape: tuple[int, int, int], rng: np.random.Generator) -> Floats:
    """When nobody had an outcome, or everybody did, a probit has nothing to fit.

    Every arm gets the Jeffreys posterior of the smallest, so that none looks better for being less tried.
    """
    n_arms, _, n_draws = shape
    exceptions = rng.beta(0.5, 0.5 + sample.arm_counts.min(), (n_arms, 1, n_draws)).astype(np.float32)
    return np.broadcast_to(1 - exceptions if sample.outcomes.any() else exceptions, shape)


def _variances(residuals: Floats, arms: Ints, n_arms: int, rng: np.random.Generator) -> Floats:
    """[arm, draw], from the log sizes' residuals [outcome, draw].

    A log-normal's mean rises with its variance, so one variance for all would hide the lift of an arm whose
    outcomes are more spread out.
    """
    squares = np.square(residuals)
    pooled = _POOLED_OUTCOMES * squares.mean(axis=0)
    sums = np.stack([squares[arms == arm].sum(axis=0) + pooled for arm in range(n_arms)])
    counts = np.bincount(arms, minlength=n_arms) + _POOLED_OUTCOMES
    variances: Floats = sums / rng.chisquare(counts[:, None], sums.shape)
    return variances
