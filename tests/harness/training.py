"""Priors trained on simulated runs, without a database."""

from functools import cache

import numpy as np

from policies.algorithms.catalog import BUILT_IN
from simulations.records.scenario import Persona, Preferences
from simulations.scenarios.shipped import shipped_scenarios
from simulations.training.fitting.inputs import Inputs
from simulations.training.fitting.sample import Sample
from simulations.training.fitting.training import train
from tests.harness.engine import config_of, played, rewards_of

# Two populations unlike `default`: one whose tastes turn on the time, and one that mixes tastes otherwise.
_POPULATIONS = {
    "timed": {
        "Night owl": {"bias": 0.6, "priority": -1.8, "evening": -1.6, "evening*priority": 4.0},
        "Morning sweeper": {"bias": 0.2, "overdue": -1.5, "morning": -1.0, "morning*overdue": 3.6},
        "Weekend digger": {"bias": 0.4, "age": -2.2, "weekend": -1.4, "weekend*age": 4.6},
        "Slow burner": {"bias": -0.4, "age": 2.6, "overdue": -1.6, "priority": -0.8},
    },
    "contrary": {
        "Planner": {"bias": -0.6, "priority": 2.4, "overdue": -2.0},
        "Straggler": {"bias": 0.0, "priority": -2.0, "overdue": 1.8},
        "Archivist": {"bias": -0.4, "age": 2.6, "overdue": -1.6},
        "Firefighter": {"bias": -0.2, "age": -2.4, "overdue": 2.0},
    },
}


def other_population(name):
    tastes = _POPULATIONS[name].items()
    personas = tuple(Persona(name=persona, preferences=Preferences(done=done)) for persona, done in tastes)
    return shipped_scenarios()["default"].model_copy(update={"name": name, "personas": personas})


def config_with(*specs, **fields):
    return config_of("random", **fields).model_copy(update={"policies": specs})


def sample_of(config, terms=()):
    """The inputs, and the first policy's picks and rewards."""
    simulation, inputs = played(config), Inputs(config.scenario.feature_list, terms)
    sample, users = Sample(inputs.terms), np.array([f"u{user}" for user in range(config.n_users)])
    kept = sample.meet(users, np.full(config.n_users, config.n_rounds))
    for round_, rewards in enumerate(rewards_of(simulation)[0]):
        situation = simulation.world.scene(round_).situation
        values = inputs.values(situation.narrowed_to(simulation.events.position[0, round_]))
        sample.add(users[kept], values[:, kept], rewards[kept])
    return inputs, sample


def trained_on(scenario, seed, n_users=2000, n_rounds=50, terms=()):
    """A policy with the default options and its report, from a run of `egreedy-v1`."""
    config = config_of("egreedy-v1", scenario=scenario, seed=seed, n_users=n_users, n_rounds=n_rounds)
    inputs, sample = sample_of(config, terms)
    report = train(inputs, sample)
    return inputs.policy("trained-v1", report.prior), report


@cache
def small_trained_policy():
    return trained_on("default", seed=1, n_users=150, n_rounds=30)[0]


def varied(spec, **parameters):
    name = "_".join(f"{name}-{value:g}" for name, value in parameters.items())
    return spec.model_copy(update={"name": f"{spec.name}@{name}", "parameters": spec.parameters | parameters})


def gaps_closed(*specs, **fields):
    """For each policy, the share of the gap in expected reward from `random` to `oracle` that it closes."""
    simulation = played(config_with(*(BUILT_IN.get(s) if isinstance(s, str) else s for s in specs), **fields))
    return 1 - simulation.regret.sum(axis=(1, 2), dtype=float) / simulation.random_regret.sum()
