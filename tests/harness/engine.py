"""Runs without a database."""

from dataclasses import replace

import numpy as np

from simulations.engine.loop import Simulation
from simulations.engine.tally import tally
from simulations.runs.requests import freeze
from simulations.scenarios.shipped import shipped_scenarios
from simulations.stats.summary import summarise


def config_of(*policies, **fields):
    if isinstance(name := fields.get("scenario"), str):
        fields["scenario"] = shipped_scenarios().get(name, name)
    return freeze({"policies": policies, **fields})


def simulation_of(config, users=None):
    return Simulation.of(config, np.array(range(config.n_users) if users is None else users))


def played(config, users=None):
    simulation = simulation_of(config, users)
    simulation.advance()
    return simulation


def result_from(config, simulation=None):
    """Plays the rounds that are left."""
    simulation = simulation or simulation_of(config)
    simulation.advance()
    return summarise(config, tally(simulation)[0])


def rewards_of(simulation):
    """[policy, round, user], of a simulation without failures."""
    return simulation.world.scenario.rewards.values[simulation.events.band]


def assert_same_arrays(ours, theirs):
    assert ours.keys() == theirs.keys()
    for name in ours:
        np.testing.assert_array_equal(ours[name], theirs[name], err_msg=name)


class FailingPolicy:
    """Fails for the first `n_users`, in `step`: "choose" or "learn"."""

    def __init__(self, policy, n_users, step="choose"):
        self.policy, self.n_users, self.step = policy, n_users, step

    def _spared(self, step, ok):
        return ok & ((np.arange(len(ok)) >= self.n_users) | (step != self.step))

    def choose(self, *arguments):
        choice = self.policy.choose(*arguments)
        ok = self._spared("choose", choice.ok)
        return replace(choice, position=np.where(ok, choice.position, -7), ok=ok)

    def learn(self, state, situation, position, reward, ok):
        return self.policy.learn(state, situation, position, reward, self._spared("learn", ok))
