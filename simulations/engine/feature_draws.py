"""The world's declared features. Each has its own draws, so that adding one changes no other."""

import numpy as np

from policies.algorithms.arrays import Floats, Ints
from policies.algorithms.feature_list import Distribution, Feature
from simulations.engine.draws import Draws, weighted
from simulations.records.feature_codes import value_table
from simulations.records.scenario import Scenario


class FeatureDraws:
    def __init__(self, scenario: Scenario, seed: int, users: Ints, personas: Ints, n_tasks: int) -> None:
        self._features = scenario.drawn_features
        self._n_tasks = n_tasks
        self._draws = {name: Draws(seed, f"feature {name}", users) for name in self._features}
        self._chances = {name: code_weights(feature, feature) for name, feature in self._features.items()}
        self._of_users = {
            name: self._user_codes(name, scenario, personas)
            for name, feature in self._features.items()
            if feature.of == "user"
        }

    def codes(self, round_: int, n_tasks: int | None = None) -> dict[str, Ints]:
        """[candidate, user] for a task's feature, or else [user]."""
        return {name: self._codes(name, round_, n_tasks or self._n_tasks) for name in self._features}

    def _codes(self, name: str, round_: int, n_tasks: int) -> Ints:
        if name in self._of_users:
            return self._of_users[name]
        of_task = self._features[name].of_task
        uniform = self._draws[name].uniform(round_, n_tasks if of_task else 1)
        return _drawn(self._chances[name], uniform if of_task else uniform[0])

    def _user_codes(self, name: str, scenario: Scenario, personas: Ints) -> Ints:
        uniform = self._draws[name].uniform(0, 1)[0]
        codes = _drawn(self._chances[name], uniform)
        for index, persona in enumerate(scenario.personas):
            if own := persona.features.get(name):
                members = personas == index
                codes[members] = _drawn(code_weights(self._features[name], own), uniform[members])
        return codes


def _drawn(chances: Floats, uniform: Floats) -> Ints:
    dtype = np.uint8 if len(chances) <= 256 else np.uint16
    if (chances == chances[0]).all():
        return (uniform * len(chances)).astype(dtype)
    return weighted(chances, uniform).astype(dtype)


def code_weights(feature: Feature, distribution: Distribution) -> Floats:
    """The weight of each of the feature's codes."""
    if distribution.share is not None:
        return np.array([1 - distribution.share, distribution.share])
    if distribution.levels is not None:
        return np.array([distribution.levels.get(level, 0) for level in feature.level_names])
    values = value_table(feature)
    # A range that falls between two of the values gets the nearer.
    distance = np.abs(values - values.clip(*distribution.span))
    chances: Floats = (distance == distance.min()).astype(float)
    return chances
