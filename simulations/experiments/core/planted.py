"""Experiments on planted effects: the loop run where the answer is known."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from simulations.experiments.core.assignment import assign
from simulations.experiments.core.data import RoundData
from simulations.experiments.core.plan import Plan
from simulations.experiments.core.schedule import Schedule
from simulations.experiments.core.settings import Settings, round_seed
from simulations.experiments.core.state import State
from simulations.experiments.core.step import step
from simulations.experiments.model.calibration import Calibration, Coverage
from simulations.experiments.model.planted import FEATURES, PlantedWorld
from simulations.experiments.model.sizes import ForestName, ForestSize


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


def run_planted(
    world: PlantedWorld,
    sizes: Sequence[int],
    seed: int,
    forest: ForestName | ForestSize = "small",
    calibration: Calibration | None = None,
) -> State:
    """Every round is run, whether or not something graduates on the way."""
    generator = PlantedGenerator(world)
    settings = Settings.checked(
        metric=calibration.metric if calibration else "outcome",
        treatments=generator.treatments,
        schedule=Schedule.of(sizes),
        seed=seed,
        forest=forest,
        calibration=calibration,
    )
    state, rounds = State.start(settings), []
    while not state.finished:
        rounds.append(generator(state.next_round_index, state.plan))
        state = step(state, rounds).state
    return state


def calibration_piece(
    world: PlantedWorld,
    sizes: Sequence[int],
    seed: int,
    index: int,
    forest: ForestName | ForestSize = "small",
) -> Coverage:
    """The coverage at the end of the `index`th simulated experiment. `Calibration.pool` joins the pieces."""
    truth = run_planted(world, sizes, round_seed(seed, index), forest).history[-1].truth
    assert truth is not None
    return truth.counts
