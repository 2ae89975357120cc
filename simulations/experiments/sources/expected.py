"""What a visit is expected to earn, worked out from many visits of each persona."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np

from policies.algorithms.arrays import Floats
from policies.algorithms.feature_list import Feature
from policies.algorithms.terms import parse_term
from simulations.experiments.sources.declared import Codes, codes_at, known_beforehand
from simulations.experiments.sources.simulated_config import SimulatedConfig
from simulations.experiments.sources.visits import outcomes, world_of
from simulations.records.feature_codes import value_table

VISITS_PER_PERSONA = 40_000
# No experiment has a negative seed, so the truth shares no luck with the visitors who are measured.
_TRUTH_SEED = -1
# A number's range is cut into this many parts. Finer ones would mostly fit noise.
_PARTS = 16


def expected_outcomes(config: SimulatedConfig, personas: Floats, codes: Codes) -> Floats:
    """[policy, user], from the chance of each persona [persona, user] and the declared features."""
    fitted = _personas(config.model_dump_json())
    expected: Floats = np.stack([each.means for each in fitted], axis=1) @ personas
    for chance, persona in zip(personas, fitted, strict=True):
        if persona.features:
            expected += chance * persona.shifts(codes)
    return expected


@dataclass(frozen=True)
class _PersonaOutcomes:
    means: Floats  # [policy]
    features: Mapping[str, Feature]  # those that can move the outcome
    # Of the control's outcome, and then of each lift. Policies share their luck, so lifts are less noisy.
    regressions: Sequence[Any]

    @classmethod
    def of(cls, config: SimulatedConfig, index: int) -> Self:
        persona = config.scenario.personas[index].model_copy(update={"weight": 1})
        alone = config.model_copy(
            update={"scenario": config.scenario.model_copy(update={"personas": (persona,)})}
        )
        users = index * VISITS_PER_PERSONA + np.arange(VISITS_PER_PERSONA)
        earned = outcomes(alone, _TRUTH_SEED, users)
        means, features = earned.mean(axis=1), _features_that_matter(alone)
        if not features:
            return cls(means, {}, ())
        inputs = _inputs(features, codes_at(world_of(alone, _TRUTH_SEED, users), config.earlier_tips))
        targets = earned - means[:, np.newaxis]
        targets[1:] -= targets[0]
        return cls(means, features, [_regression(features, inputs, target) for target in targets])

    def shifts(self, codes: Codes) -> Floats:
        """How far the features move each policy's outcome from its mean: [policy, user]."""
        inputs = _inputs(self.features, codes)
        shifts: Floats = np.array([each.predict(inputs) for each in self.regressions])
        shifts[1:] += shifts[0]
        return shifts


@lru_cache(maxsize=8)
def _personas(config_json: str) -> list[_PersonaOutcomes]:
    config = SimulatedConfig.model_validate_json(config_json)
    return [_PersonaOutcomes.of(config, index) for index in range(len(config.scenario.personas))]


def _features_that_matter(config: SimulatedConfig) -> dict[str, Feature]:
    scenario = config.scenario
    terms = {term for persona in scenario.personas for term in persona.terms}
    names = {name for term in terms for name in parse_term(term, scenario.feature_list).features}
    names.update(*(policy.reads for policy in config.policies))
    return {name: feature for name, feature in known_beforehand(scenario).items() if name in names}


def _inputs(features: Mapping[str, Feature], codes: Codes) -> Floats:
    """[user, feature]"""
    return np.column_stack(
        [
            codes[name].astype(int) * _PARTS // len(value_table(feature))
            if feature.kind == "number"
            else codes[name]
            for name, feature in features.items()
        ]
    ).astype(float)


def _regression(features: Mapping[str, Feature], inputs: Floats, target: Floats) -> Any:
    # Only a scenario that needs it pays for the import.
    from sklearn.ensemble import HistGradientBoostingRegressor

    return HistGradientBoostingRegressor(
        learning_rate=0.2,
        max_leaf_nodes=8,
        min_samples_leaf=100,
        categorical_features=[feature.kind == "category" for feature in features.values()],
        early_stopping=True,
        validation_fraction=0.2,
        random_state=0,
    ).fit(inputs, target)
