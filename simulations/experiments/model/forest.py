"""The hurdle model: a probit forest for whether there is an outcome, and another for its mean size.

An outcome is anything but zero. Sizes are fitted on their own scale, because the mean of their logarithm
can rise while their mean falls.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from policies.algorithms.arrays import Floats
from simulations.experiments.model.causal_forest import CausalForest
from simulations.experiments.model.posterior import Posterior
from simulations.experiments.model.residuals import probit_shifts, size_shifts
from simulations.experiments.model.sample import CannotFit, Sample
from simulations.experiments.model.sizes import ForestSize

Fitter = Callable[[Sample, ForestSize, int], Posterior]

# Visitors times arms times draws. Memory goes with this, and draws are thinned to stay within it.
MOST_VALUES = 20_000_000
_FEWEST_DRAWS = 50
# The size forest sees this share of sizes at each end pulled in, or it would build its trees around a few
# large orders. The residuals are taken from the sizes as they were, which puts those orders back in the mean.
_TAIL = 0.01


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
    shape = (sample.n_arms, len(sample.arms), size.kept_draws(keep_every))

    happened = sample.outcomes != 0
    if happened.all() or not happened.any():
        chance = _unvaried_chance(sample, shape, rng)
    else:
        whether = replace(sample, outcomes=happened.astype(float))
        probits = forest(whether, probit=True, seed=chance_seed).fitted()
        probits += probit_shifts(whether, probits[sample.arms, np.arange(len(happened))], rng)[:, None]
        chance = ndtr(probits, out=probits)

    sizes = sample.outcomes[happened].astype(float)
    if not sizes.size or _are_alike(sizes):
        return Posterior(chance, np.broadcast_to(np.float32(sizes[0] if sizes.size else 1), shape))
    sized = Sample(sample.covariates[happened], sample.arms[happened], sizes, sample.propensities[happened])
    usual = np.clip(sizes, *np.quantile(sizes, [_TAIL, 1 - _TAIL], method="nearest"))
    if _are_alike(usual):
        means = np.full(shape, usual[0], dtype=np.float32)
    else:
        means = forest(replace(sized, outcomes=usual), probit=False, seed=size_seed).predict(sample)
    means += size_shifts(sized, means[sized.arms, np.flatnonzero(happened)], rng)[:, None]
    return Posterior(chance, means)


def _are_alike(sizes: Floats) -> bool:
    """As far as single precision can tell."""
    return bool(np.allclose(sizes, sizes[0], rtol=1e-6, atol=1e-30))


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
