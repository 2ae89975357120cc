"""A world whose effects are known, for calibrations, tests and studies."""

from dataclasses import dataclass

import numpy as np

from policies.algorithms.arrays import Floats, Ints
from simulations.experiments.model.sample import Sample

FEATURES = ("activity", "tenure", "spend", "hour", "member")

_LOG_SIZE_SPREAD = 0.5
_N_CONTINUOUS = 4


@dataclass(frozen=True)
class PlantedWorld:
    """About three visitors in ten yield anything, and every arm helps some of them and harms others.

    Odd arms change the chance of an outcome, by a step in one covariate. Even arms change its size smoothly
    with another, and its chance for members. Further pairs of arms move on to the next covariates.
    """

    n_arms: int = 3
    binary: bool = False  # outcomes are 0 or 1
    strength: float = 1.0  # multiplies every effect, so at 0 the arms are all alike

    def visitors(self, n: int, rng: np.random.Generator) -> Floats:
        """[visitor, feature]: four from -1 to 1, and then one that is 0 or 1."""
        return np.column_stack([rng.uniform(-1, 1, (n, _N_CONTINUOUS)), rng.integers(2, size=n)])

    def truth(self, covariates: Floats) -> Floats:
        """[visitor, arm]: expected outcomes."""
        chance, size = self._chance_and_size(covariates)
        return chance * size

    def outcomes(self, covariates: Floats, arms: Ints, rng: np.random.Generator) -> Floats:
        chance, size = (each[np.arange(len(arms)), arms] for each in self._chance_and_size(covariates))
        happened = rng.random(len(arms)) < chance
        luck = 1.0 if self.binary else rng.lognormal(-(_LOG_SIZE_SPREAD**2) / 2, _LOG_SIZE_SPREAD, len(arms))
        outcomes: Floats = happened * size * luck
        return outcomes

    def uniform_sample(self, n: int, rng: np.random.Generator) -> Sample:
        covariates = self.visitors(n, rng)
        arms = rng.integers(self.n_arms, size=n)
        propensities = np.full((n, self.n_arms), 1 / self.n_arms)
        return Sample(covariates, arms, self.outcomes(covariates, arms, rng), propensities)

    def _chance_and_size(self, covariates: Floats) -> tuple[Floats, Floats]:
        from scipy.special import ndtr

        activity, tenure, spend, _, member = covariates.T
        on_chance, on_size = np.zeros((2, len(covariates), self.n_arms))
        for arm in range(1, self.n_arms):
            driver = covariates[:, (arm - 1) % _N_CONTINUOUS]
            if arm % 2:
                on_chance[:, arm] = np.where(driver > 0, 0.5, -0.25)
            else:
                on_chance[:, arm] = np.where(member > 0, 0.3, -0.2)
                on_size[:, arm] = 0.4 * driver
        chance = ndtr((-0.6 + 0.3 * activity + 0.2 * spend)[:, None] + self.strength * on_chance)
        size = np.exp((0.1 + 0.2 * tenure + 0.1 * member)[:, None] + self.strength * on_size)
        return chance, np.ones_like(size) if self.binary else size
