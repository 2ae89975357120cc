"""One Bayesian causal forest (Hahn, Murray and Carvalho, 2020), sampled by stochtree."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from policies.algorithms.arrays import Floats
from simulations.experiments.model.sample import Sample
from simulations.experiments.model.sizes import ForestSize

# The prior standard deviation of an effect: on the probit scale, or in standard deviations of the size.
_EFFECT_SPREAD = 1.0
# A node at depth d of an effect tree splits with the prior chance alpha / (1 + d) ** beta. The paper's 0.25
# and 3 all but rule out effects that turn on two covariates together, and intervals then leave those out.
_EFFECT_SPLITS = {"alpha": 0.5, "beta": 2.0}
# Predicting holds the GIL and makes several copies, so it is done for this many visitors at a time.
_CHUNK = 5_000
# stochtree's MCMC fails on a tree that cannot have two leaves of five. Its grow-from-root sampler does not.
_TOO_FEW_TO_SPLIT = 10


class CausalForest:
    """A baseline forest over covariates and propensities, plus an effect forest over covariates alone."""

    def __init__(self, sample: Sample, *, probit: bool, size: ForestSize, keep_every: int, seed: int) -> None:
        from stochtree import BCFModel, OutcomeModel

        general: dict[str, Any] = {"random_seed": seed, "num_threads": 1, "keep_every": keep_every}
        if probit:
            general |= {"outcome_model": OutcomeModel("binary", "probit"), "sample_sigma2_global": False}
        else:
            # A proper prior, as a handful of outcomes can be fitted exactly.
            general |= {"sigma2_global_shape": 2.0, "sigma2_global_scale": 1.0}
        n_draws = size.kept_draws(keep_every)
        if len(sample.arms) <= _TOO_FEW_TO_SPLIT:
            sweeps = {"num_gfr": n_draws, "num_burnin": 0, "num_mcmc": 0}
        else:
            # A chain stays near the trees that it starts with, so one alone is too sure of where they cut.
            general["num_chains"] = size.chains
            sweeps = {
                "num_gfr": size.warm_start,
                "num_burnin": size.burn_in // size.chains,
                "num_mcmc": n_draws // size.chains,
            }
        self._model = BCFModel()
        with warnings.catch_warnings():
            # Advice on where to cut covariates, given only for the samples that are too few to be cut.
            warnings.filterwarnings("ignore", "Covariate", UserWarning)
            self._model.sample(
                X_train=sample.covariates,
                Z_train=_indicators(sample),
                y_train=sample.outcomes,
                propensity_train=sample.propensities[:, 1:],
                general_params=general,
                prognostic_forest_params={"num_trees": size.baseline_trees},
                treatment_effect_forest_params={
                    "num_trees": size.effect_trees,
                    **_EFFECT_SPLITS,
                    "sigma2_leaf_init": _EFFECT_SPREAD**2 / size.effect_trees,
                    # stochtree 0.4.5 leaves this intercept out when it draws the probit's latent outcomes,
                    # which biases the effects. Trees that do not split serve as the intercept.
                    "sample_intercept": False,
                },
                **sweeps,
            )

    def fitted(self) -> Floats:
        """[arm, visitor, draw], for the visitors that it was fitted to."""
        return _by_arm(self._model.mu_hat_train, self._model.tau_hat_train)

    def predict(self, sample: Sample) -> Floats:
        """[arm, visitor, draw]"""
        return np.concatenate(list(self._chunks(sample)), axis=1)

    def _chunks(self, sample: Sample) -> Iterator[Floats]:
        arrays = (sample.covariates, _indicators(sample), sample.propensities[:, 1:])
        # Even pieces, because stochtree drops the visitor axis of a piece with only one.
        n_chunks = -(-len(sample.arms) // _CHUNK)
        for chunk in zip(*(np.array_split(each, n_chunks) for each in arrays), strict=True):
            terms = self._model.predict(*chunk, terms=["mu", "tau"])
            yield _by_arm(terms["mu_hat"], terms["tau_hat"])


def _indicators(sample: Sample) -> Floats:
    return np.eye(sample.n_arms)[sample.arms, 1:]


def _by_arm(baseline: Floats, effects: Floats) -> Floats:
    """`baseline` is [visitor, draw]. `effects` is [visitor, draw, arm], without that axis for two arms."""
    effects = np.moveaxis(np.atleast_3d(effects), -1, 0)
    values = np.empty((1 + len(effects), *baseline.shape), dtype=np.float32)
    values[:] = baseline
    values[1:] += effects
    return values
