"""A moment's simulation that shows how much users differ, and how fast this machine is."""

import time
from dataclasses import dataclass

import numpy as np

from policies.algorithms.catalog import ALGORITHMS
from simulations.engine.loop import Simulation
from simulations.engine.memory_tally import paired_counts
from simulations.records.config import RunConfig
from simulations.records.events import NO_TIP
from simulations.runs.requests import MAX_USERS
from simulations.runs.sharding import work_per_user

# 400 users give a standard deviation to within about 4%, and 100 to within about 7%.
MOST_USERS, _FEWEST_USERS = 400, 100
_MOST_ROUNDS = 500
_MOST_WORK = 300_000_000
_MOST_SECONDS = 0.4


@dataclass(frozen=True)
class Pilot:
    n_users: int
    n_rounds: int  # fewer than the run's, where time ran out
    history_rounds: int  # likewise
    deviations: dict[str, float]  # by challenger: of per-user differences from the baseline
    seconds_per_user: float  # for all of the run's history and rounds


def can_pilot(config: RunConfig) -> bool:
    """Typing in a form must never call a service or a model, and the rule judge cannot stand in for one."""
    return config.judge.is_rule and all(
        policy.is_reference or policy.algorithm in ALGORITHMS for policy in config.policies
    )


def run_pilot(config: RunConfig) -> Pilot:
    began = time.monotonic()
    lengths = {name: min(getattr(config, name), _MOST_ROUNDS) for name in ("history_rounds", "n_rounds")}
    short = config.model_copy(update=lengths)
    n_users = min(max(_MOST_WORK // work_per_user(short), _FEWEST_USERS), MOST_USERS)
    # No run has these users, so a run's size never depends on its own luck.
    simulation = Simulation.of(short, MAX_USERS + np.arange(n_users))

    history_rounds, history_pace = _play(simulation, short.history_rounds, began + _MOST_SECONDS / 2)
    # Whatever is left of the history is passed over.
    simulation.rounds_done = 0
    n_rounds, pace = _play(simulation, short.n_rounds, began + _MOST_SECONDS)
    seconds = history_pace * config.history_rounds + pace * config.n_rounds

    by_challenger = dict(zip(config.policy_names[1:], _deviations(simulation, n_rounds), strict=False))
    return Pilot(n_users, n_rounds, history_rounds, by_challenger, seconds / n_users)


def _deviations(simulation: Simulation, n_rounds: int) -> list[float]:
    """By challenger. There are none if too few users had a tip after the history."""
    bands, values = simulation.events.band[:, :n_rounds], simulation.world.scenario.rewards.values
    if simulation.memory:
        differences = values @ paired_counts(simulation) / simulation.world.n_rounds
    else:
        rewards = values[bands].mean(axis=1)
        differences = rewards - rewards[0]
    reached = (bands < NO_TIP).any(axis=(0, 1))
    if reached.sum() < 2:
        return []
    # Users who are gone by round 0 add nothing to a run, which then needs more of them.
    return list(map(float, differences[1:, reached].std(axis=1, ddof=1) / np.sqrt(reached.mean())))


def _play(simulation: Simulation, n_rounds: int, deadline: float) -> tuple[int, float]:
    """How many of these rounds were played in time, the first at least, and the seconds that each took."""
    began, played = time.thread_time(), 0
    while played < n_rounds and (not played or time.monotonic() < deadline):
        simulation.advance(1)
        played += 1
    return played, (time.thread_time() - began) / max(played, 1)
