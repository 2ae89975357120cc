"""What a scenario expects of each logged tip, by the rule judge itself."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from policies.algorithms.arrays import Floats, Ints
from policies.algorithms.rewards import Action
from policies.algorithms.situation import Situation
from simulations.engine.rule_judge import Tastes
from simulations.logs.fitting.histories import Histories
from simulations.logs.fitting.mixture import balanced_draws
from simulations.records.scenario import Scenario

_PAIRS = 64
# Enough for all the cells of the default features.
_CELLS_AT_ONCE = 4_000


def band_chances(scenario: Scenario, histories: Histories, random: np.random.Generator) -> Floats:
    """[decision, band], for a simulated user who has had the same tips and reactions so far.

    A policy that learns shows urgent tasks to those who like them. A forecast that ignored the user's past
    would take that selection for a fault of the scenario.
    """
    draws = balanced_draws(_PAIRS, len(scenario.terms), random)
    personas = np.repeat(np.arange(len(scenario.personas)), len(draws))
    tastes = Tastes(scenario, personas, np.tile(draws.T, len(scenario.personas)))

    belief = _priors(scenario, histories).astype(np.float32)[:, personas] / len(draws)
    chances = np.empty((len(histories), len(scenario.rewards.values)))
    # Decisions are in the order of each user's, so a block takes up the beliefs where the last left them.
    at_once = len(histories) if histories.cell.max() < _CELLS_AT_ONCE else _CELLS_AT_ONCE
    for first in range(0, len(histories), at_once):
        block = slice(first, first + at_once)
        cells, cell = np.unique(histories.cell[block], return_inverse=True)
        table = _table(scenario, tastes, histories.cells, cells)
        for step in np.unique(histories.step[block]):
            places = np.flatnonzero(histories.step[block] == step)
            now, each = first + places, table[cell[places]]
            users = histories.user[now]
            chances[now] = np.einsum("ubs,us->ub", each, belief[users])
            if histories.band is None:
                each, outcome = np.add.reduceat(each, list(Action), axis=1), histories.action[now]
            else:
                outcome = histories.band[now]
            # The floors keep a user whom nobody resembles from having no belief at all.
            updated = np.maximum(belief[users], 1e-20) * np.maximum(each[np.arange(len(now)), outcome], 1e-9)
            belief[users] = updated / updated.sum(axis=1, keepdims=True)
    return chances


def _priors(scenario: Scenario, histories: Histories) -> Floats:
    """[user, persona], given the user's own features."""
    priors: Floats = np.tile(scenario.shares, (histories.n_users, 1))
    differing = sorted({name for persona in scenario.personas for name in persona.features})
    for name in differing:
        values = histories.cells.features[name][histories.cell[histories.step == 0]].astype(int)
        for index, persona in enumerate(scenario.personas):
            own = persona.features.get(name, scenario.features[name])
            if own.levels:
                chances = np.array([own.levels.get(level, 0) for level in histories.cells.levels[name]])
                priors[:, index] *= chances[values] / chances.sum() + 1e-6
            elif own.share is not None:
                priors[:, index] *= np.where(values, own.share, 1 - own.share) + 1e-6
    return priors / priors.sum(axis=1, keepdims=True) if differing else priors


def _table(scenario: Scenario, tastes: Tastes, at: Situation, cells: Ints) -> Floats:
    """[cell, band, simulated user], for some `cells` of `at`. Each simulated user has them as candidates."""
    edges = np.log(np.array([*scenario.rewards.edges_ms, np.inf], np.float32) + 1)[:, np.newaxis, np.newaxis]
    n_users = len(tastes.dwell_spread)
    table = np.empty((len(cells), len(scenario.rewards.values), n_users), np.float32)
    for hour, weekday in np.unique([at.hour[cells], at.weekday[cells]], axis=1).T:
        then = (at.hour[cells] == hour) & (at.weekday[cells] == weekday)
        defaults: list[NDArray[Any]] = [at.priority, at.overdue, at.age_days]
        priority, overdue, age = (np.repeat(each[:, cells[then]].T, n_users, axis=1) for each in defaults)
        own = {name: each.ravel()[cells[then], np.newaxis] for name, each in at.features.items()}
        times = np.full(n_users, hour), np.full(n_users, weekday)
        forecast = tastes.forecast(Situation(*times, priority, overdue, age, None, own, at.levels))
        within = expit((edges - forecast.log_median_dwell_ms) / tastes.dwell_spread)
        done = forecast.done * np.diff(within, axis=0, prepend=np.float32(0))
        table[then] = np.stack([1 - forecast.done - forecast.snooze, forecast.snooze, *done], axis=1)
    return np.maximum(table, 0)
