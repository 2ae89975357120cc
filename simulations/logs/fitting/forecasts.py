"""What a scenario expects of each logged tip, by the rule judge itself."""

import numpy as np
from scipy.special import expit

from policies.algorithms.arrays import Floats, Ints
from policies.algorithms.rewards import Action
from policies.algorithms.situation import Situation
from simulations.engine.rule_judge import Tastes
from simulations.logs.fitting.cells import situation_of
from simulations.logs.fitting.histories import Histories
from simulations.logs.fitting.mixture import balanced_draws
from simulations.records.scenario import Scenario

_PAIRS = 64


def band_chances(scenario: Scenario, histories: Histories, random: np.random.Generator) -> Floats:
    """[decision, band], for a simulated user who has had the same tips and reactions so far.

    A policy that learns shows urgent tasks to those who like them. A forecast that ignored the user's past
    would take that selection for a fault of the scenario.
    """
    draws = balanced_draws(_PAIRS, random)
    personas = np.repeat(np.arange(len(scenario.personas)), len(draws))
    tastes = Tastes(scenario, personas, np.tile(draws.T, len(scenario.personas)))
    cells, cell = np.unique(histories.cell, return_inverse=True)
    table = _table(scenario, tastes, cells)

    belief = np.tile(np.array(scenario.shares, np.float32)[personas] / len(draws), (histories.n_users, 1))
    chances = np.empty((len(histories), table.shape[1]))
    for step in range(histories.step.max() + 1):
        now = np.flatnonzero(histories.step == step)
        users, each = histories.user[now], table[cell[now]]
        chances[now] = np.einsum("ubs,us->ub", each, belief[users])
        if histories.band is None:
            each, outcome = np.add.reduceat(each, list(Action), axis=1), histories.action[now]
        else:
            outcome = histories.band[now]
        # The floors keep a user whom nobody resembles from having no belief at all.
        updated = np.maximum(belief[users], 1e-20) * np.maximum(each[np.arange(len(now)), outcome], 1e-9)
        belief[users] = updated / updated.sum(axis=1, keepdims=True)
    return chances


def _table(scenario: Scenario, tastes: Tastes, cells: Ints) -> Floats:
    """[cell, band, simulated user]"""
    at = situation_of(cells)
    edges = np.log(np.array([*scenario.rewards.edges_ms, np.inf], np.float32) + 1)[:, np.newaxis, np.newaxis]
    n_users = len(tastes.dwell_spread)
    table = np.empty((len(cells), len(scenario.rewards.values), n_users), np.float32)
    for hour, weekday in np.unique([at.hour, at.weekday], axis=1).T:
        then = (at.hour == hour) & (at.weekday == weekday)
        priority, overdue, age = (
            np.repeat(at.priority[:, then].T, n_users, axis=1),
            np.repeat(at.overdue[:, then].T, n_users, axis=1),
            np.repeat(at.age_days[:, then].T, n_users, axis=1),
        )
        forecast = tastes.forecast(
            Situation(np.full(n_users, hour), np.full(n_users, weekday), priority, overdue, age)
        )
        within = expit((edges - forecast.log_median_dwell_ms) / tastes.dwell_spread)
        done = forecast.done * np.diff(within, axis=0, prepend=np.float32(0))
        table[then] = np.stack([1 - forecast.done - forecast.snooze, forecast.snooze, *done], axis=1)
    return np.maximum(table, 0)
