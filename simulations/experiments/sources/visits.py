"""A short visit, played by the engine's loop."""

import numpy as np

from oo_admin.errors import InvalidInput
from policies.algorithms.arrays import Floats, Ints
from policies.algorithms.installed import PluginError
from policies.algorithms.rewards import Action
from simulations.engine.loop import Simulation
from simulations.engine.rule_judge import RuleJudge
from simulations.engine.world import World
from simulations.experiments.sources.simulated_config import SimulatedConfig
from simulations.records.events import MISSING

_USERS_AT_ONCE = 4_000
# A learning policy may keep a number for each user and pair of its terms.
_NUMBERS_AT_ONCE = 4_000_000


def world_of(config: SimulatedConfig, seed: int, users: Ints) -> World:
    n_rounds = config.earlier_tips + config.visit_tips
    return World(config.scenario, seed, users, n_rounds, config.tasks_per_round)


def outcomes(config: SimulatedConfig, seed: int, users: Ints) -> Floats:
    """What each user's visit would earn under each policy: [policy, user]. Raises `InvalidInput`.

    A visit goes on while each tip is done for a positive reward, and earns the sum of those rewards.
    With `counts_last_tip`, it also earns or loses the reward of the tip that ended it.
    """
    worth = config.scenario.rewards.values
    goes_on = worth > 0
    goes_on[: Action.DONE] = False
    per_user = 1 + sum(len(policy.terms or ()) ** 2 for policy in config.policies)
    at_once, parts = min(_USERS_AT_ONCE, _NUMBERS_AT_ONCE // per_user), []
    for start in range(0, len(users), at_once):
        bands = _play(config, seed, users[start : start + at_once])[:, config.earlier_tips :]
        counted = np.logical_and.accumulate(goes_on[bands], axis=1)
        if config.counts_last_tip:
            counted = np.insert(counted[:, :-1], 0, True, axis=1)
        parts.append(np.where(counted, worth[bands], 0.0).sum(axis=1))
    return np.concatenate(parts, axis=1)


def _play(config: SimulatedConfig, seed: int, users: Ints) -> Ints:
    """Reward bands: [policy, round, user]."""
    world = world_of(config, seed, users)
    try:
        policies = {spec.name: spec.build() for spec in config.policies}
        simulation = Simulation(world, RuleJudge(world), policies)
        simulation.advance()
    except PluginError as error:
        raise InvalidInput({"policies": str(error)}) from error
    for name, bands in zip(policies, simulation.events.band, strict=True):
        if (bands == MISSING).any():
            raise InvalidInput({"policies": f"'{name}' failed for some visitors, so it has no outcome."})
    return simulation.events.band
