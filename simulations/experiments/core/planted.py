"""The generator of rounds with planted effects."""

from dataclasses import dataclass

import numpy as np

from simulations.experiments.core.assignment import assign
from simulations.experiments.core.data import RoundData
from simulations.experiments.core.plan import Plan
from simulations.experiments.model.planted import FEATURES, PlantedWorld


@dataclass(frozen=True)
class PlantedGenerator:
    world: PlantedWorld

    @property
    def treatments(self) -> tuple[str, ...]:
        return ("control", *(f"treatment-{arm}" for arm in range(1, self.world.n_arms)))

    def __call__(self, round_index: int, plan: Plan) -> RoundData:
        rng = np.random.default_rng(plan.seed)
        traits = self.world.visitors(plan.n_visitors or 0, rng)
        ids = [f"{round_index}-{visitor}" for visitor in range(len(traits))]
        assigned = assign(plan, ids, dict(zip(FEATURES, traits.T, strict=True)))
        arms = np.array([plan.treatments.index(name) for name in assigned.treatment])
        truth = dict(zip(plan.treatments, self.world.truth(traits).T, strict=True))
        return assigned.observed(self.world.outcomes(traits, arms, rng), truth)
