"""Who leaves for good. The personas decide it, whichever judge gives the reactions."""

from dataclasses import replace

import numpy as np

from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.memory import FATIGUE
from policies.algorithms.terms import parse_term
from simulations.engine.draws import Draws
from simulations.engine.world import Scene, World
from simulations.records.scenario import Preferences


class Leaving:
    def __init__(self, world: World) -> None:
        self._world, scenario = world, world.scenario
        self._draws = Draws(world.seed, "leaving", world.users, world.sample)
        stages = [[each.preferences for each in scenario.personas]]
        stages.append([each.later or each.preferences for each in scenario.personas])
        names = sorted({name for stage in stages for preferences in stage for name in preferences.quit})
        self._terms = [parse_term(name, scenario.feature_list) for name in names]
        self._stages = [_per_user(stage, names, world.personas) for stage in stages]
        self._has_fatigue = FATIGUE in scenario.memory_features

    def after(self, scene: Scene, position: Ints, shown: Bools, fatigue: Floats) -> Bools:
        """Whether each user leaves after this round. The arguments and the answer are [policy, user].

        A task's terms are those of the tip as it was shown, or zero if none was. `fatigue` counts that tip.
        """
        coefficients, can_leave = self._stages[self._world.has_changed(scene.round)]
        log_odds = np.zeros(position.shape)
        for policy, view in enumerate(scene.views):
            now = view.situation.narrowed_to(position[policy])
            if self._has_fatigue:
                now = replace(now, features={**now.features, FATIGUE: fatigue[policy]})
            for term, coefficient in zip(self._terms, coefficients, strict=True):
                values = term.values(now)
                log_odds[policy] += coefficient * (values[0] * shown[policy] if term.of_task else values)
        luck = self._draws.uniform(self._world.rounds_before(scene.round), 1)[0]
        leaves: Bools = can_leave & (np.log(luck / (1 - luck)) < log_odds)
        return leaves


def _per_user(stage: list[Preferences], names: list[str], personas: Ints) -> tuple[Floats, Bools]:
    """The coefficients [term, user], and who has any."""
    coefficients = np.array([[preferences.quit.get(name, 0.0) for preferences in stage] for name in names])
    return coefficients[:, personas], np.array([bool(preferences.quit) for preferences in stage])[personas]
