"""Studies where the true effects are known, each in a process of its own. Prints its figures as JSON."""

import json
import sys
import time
from collections.abc import Callable, Mapping

import numpy as np

from policies.algorithms.catalog import BUILT_IN
from simulations.experiments.core.known_truth import run_every_round
from simulations.experiments.core.planted import PlantedGenerator
from simulations.experiments.core.report import TruthComparison
from simulations.experiments.core.schedule import Schedule
from simulations.experiments.core.settings import Settings
from simulations.experiments.core.state import ExperimentState
from simulations.experiments.model.calibration import Calibration
from simulations.experiments.model.forest import fit_forest
from simulations.experiments.model.planted import PlantedWorld
from simulations.experiments.model.posterior import LEVEL
from simulations.experiments.model.sizes import choose_size
from simulations.experiments.model.truth import against_truth
from simulations.experiments.sequential import calibrate
from simulations.experiments.sources.simulated import SimulatedSource
from simulations.experiments.sources.simulated_config import SimulatedConfig
from simulations.scenarios.shipped import shipped_scenarios

_WORLD = PlantedWorld()
_N_ROUNDS = 3
_FIRST_FRESH_SEED, _FIRST_NULL_SEED = 1_000, 2_000
_POLICIES = ("egreedy-v1", "priority-first", "linucb-v1")

Source = PlantedGenerator | SimulatedSource


def fits(n_visitors: int, n_seeds: int) -> Mapping[str, object]:
    """Each figure is a list, by seed. The first fit's time includes importing stochtree."""
    figures = []
    for seed in range(n_seeds):
        sample = _WORLD.uniform_sample(n_visitors, np.random.default_rng(seed))
        start = time.process_time()
        posterior = fit_forest(sample, choose_size("auto", n_visitors), seed)
        seconds = time.process_time() - start
        metrics = against_truth(posterior, _WORLD.truth(sample.covariates), sample.propensities)
        figures.append({"seconds": seconds, **metrics.model_dump()})
    return {name: [each[name] for each in figures] for name in figures[0]}


def adaptive(round_size: int, n_calibrating: int, n_fresh: int) -> Mapping[str, object]:
    return _calibrated(PlantedGenerator(_WORLD), round_size, n_calibrating, n_fresh)


def simulated(round_size: int, n_calibrating: int, n_fresh: int) -> Mapping[str, object]:
    policies = tuple(BUILT_IN[name] for name in _POLICIES)
    source = SimulatedSource(SimulatedConfig(policies=policies, scenario=shipped_scenarios()["default"]))
    return _calibrated(source, round_size, n_calibrating, n_fresh)


def _calibrated(source: Source, round_size: int, n_calibrating: int, n_fresh: int) -> Mapping[str, object]:
    calibration = calibrate(
        generator=source,
        schedule=[round_size] * _N_ROUNDS,
        treatments=source.treatments,
        n_experiments=n_calibrating,
        forest="small",
    )
    states = [_run(source, round_size, _FIRST_FRESH_SEED + index, calibration) for index in range(n_fresh)]
    truths = [_final_truth(state) for state in states]
    raw = Calibration.pool(
        (each.counts for each in truths), metric="outcome", n_treatments=calibration.n_treatments
    )
    return {
        "nominal": calibration.nominal_for(LEVEL),
        "uncorrected": raw.actual_at(LEVEL),
        "coverage": [each.coverage for each in truths],
        "gain": [each.gain_over_uniform for each in truths],
        "graduated": sum(map(_ever_graduated, states)),
    }


def no_effect(round_size: int, n_experiments: int) -> Mapping[str, object]:
    source = PlantedGenerator(PlantedWorld(strength=0))
    states = (_run(source, round_size, _FIRST_NULL_SEED + index) for index in range(n_experiments))
    return {"graduated": sum(map(_ever_graduated, states))}


def _run(
    source: Source, round_size: int, seed: int, calibration: Calibration | None = None
) -> ExperimentState:
    schedule = Schedule.fixed(round_size, _N_ROUNDS)
    settings = Settings(
        treatments=source.treatments, schedule=schedule, seed=seed, forest="small", calibration=calibration
    )
    return run_every_round(source, settings)


def _final_truth(state: ExperimentState) -> TruthComparison:
    truth = state.history[-1].truth
    assert truth is not None
    return truth


def _ever_graduated(state: ExperimentState) -> bool:
    return any(report.candidates for report in state.history)


_STUDIES: dict[str, Callable[..., Mapping[str, object]]] = {
    "fits": fits,
    "adaptive": adaptive,
    "simulated": simulated,
    "no_effect": no_effect,
}

if __name__ == "__main__":
    print(json.dumps(_STUDIES[sys.argv[1]](*map(int, sys.argv[2:]))))
