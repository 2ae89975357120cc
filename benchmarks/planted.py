"""Studies on planted effects, each in a process of its own. Prints its figures as JSON."""

import json
import sys
import time
from collections.abc import Callable, Mapping

import numpy as np

from simulations.experiments.core.planted import calibration_piece, run_planted
from simulations.experiments.core.report import TruthComparison
from simulations.experiments.core.state import State
from simulations.experiments.model.calibration import Calibration
from simulations.experiments.model.forest import fit_forest
from simulations.experiments.model.planted import PlantedWorld
from simulations.experiments.model.posterior import LEVEL
from simulations.experiments.model.sizes import choose_size
from simulations.experiments.model.truth import against_truth

_WORLD = PlantedWorld()
_N_ROUNDS = 3
_FIRST_FRESH_SEED, _FIRST_NULL_SEED = 1_000, 2_000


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
    sizes = [round_size] * _N_ROUNDS
    pieces = (calibration_piece(_WORLD, sizes, 0, index) for index in range(n_calibrating))
    calibration = Calibration.pool(pieces, metric="outcome", n_treatments=_WORLD.n_arms)
    states = [
        run_planted(_WORLD, sizes, _FIRST_FRESH_SEED + index, calibration=calibration)
        for index in range(n_fresh)
    ]
    truths = [_final_truth(state) for state in states]
    raw = Calibration.pool((each.counts for each in truths), metric="outcome", n_treatments=_WORLD.n_arms)
    return {
        "nominal": calibration.nominal_for(LEVEL),
        "uncorrected": raw.actual_at(LEVEL),
        "coverage": [each.coverage for each in truths],
        "gain": [each.gain_over_uniform for each in truths],
        "graduated": sum(map(_ever_graduated, states)),
    }


def no_effect(round_size: int, n_experiments: int) -> Mapping[str, object]:
    world, sizes = PlantedWorld(strength=0), [round_size] * _N_ROUNDS
    states = (run_planted(world, sizes, _FIRST_NULL_SEED + index) for index in range(n_experiments))
    return {"graduated": sum(map(_ever_graduated, states))}


def _final_truth(state: State) -> TruthComparison:
    truth = state.history[-1].truth
    assert truth is not None
    return truth


def _ever_graduated(state: State) -> bool:
    return any(report.candidates for report in state.history)


_STUDIES: dict[str, Callable[..., Mapping[str, object]]] = {
    "fits": fits,
    "adaptive": adaptive,
    "no_effect": no_effect,
}

if __name__ == "__main__":
    print(json.dumps(_STUDIES[sys.argv[1]](*map(int, sys.argv[2:]))))
