"""A scenario's declared features of the user and the moment, as they stand when a visit begins."""

from collections.abc import Mapping

import numpy as np

from policies.algorithms.arrays import Floats, Ints
from policies.algorithms.feature_list import Feature
from simulations.engine.feature_draws import code_weights
from simulations.engine.world import World
from simulations.experiments.core.columns import Column
from simulations.records.feature_codes import value_table
from simulations.records.scenario import Scenario

# By feature: [user].
Codes = Mapping[str, Ints]


def known_beforehand(scenario: Scenario) -> dict[str, Feature]:
    """A task's feature is not among them: which task is shown depends on the treatment."""
    return {name: feature for name, feature in scenario.drawn_features.items() if not feature.of_task}


def codes_at(world: World, round_: int) -> Codes:
    codes = world.features.codes(world.rounds_before(round_))
    return {name: codes[name] for name in known_beforehand(world.scenario)}


def as_covariates(scenario: Scenario, codes: Codes) -> dict[str, Column]:
    return {
        name: (np.array(feature.level_names) if feature.levels else value_table(feature))[codes[name]]
        for name, feature in known_beforehand(scenario).items()
    }


def persona_likelihoods(scenario: Scenario, codes: Codes) -> list[Floats]:
    """For each feature, each persona's chance of the user's value: [persona, user]."""
    found = []
    for name, feature in known_beforehand(scenario).items():
        own = (persona.features.get(name, feature) for persona in scenario.personas)
        weights = np.array([code_weights(feature, each) for each in own])
        found.append((weights / weights.sum(axis=1, keepdims=True))[:, codes[name]])
    return found
