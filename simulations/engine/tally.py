"""From a finished simulation to its sums."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from policies.algorithms.arrays import Bools, Floats, Ints
from simulations.engine.loop import Simulation
from simulations.engine.memory_tally import memory_tally, paired_counts
from simulations.records.events import MISSING
from simulations.records.totals import Tally, UserTotals, curve_rounds

_TIMES = (7, 24)


def tally(simulation: Simulation) -> tuple[Tally, UserTotals]:
    world, events = simulation.world, simulation.events
    values = world.scenario.rewards.values
    n_bands = len(values)
    members = world.personas == np.arange(len(world.scenario.personas))[:, np.newaxis]  # [persona, user]

    counts = np.stack(  # [policy, band, user]
        [(events.band == band).view(np.uint8).sum(axis=1, dtype=np.uint16) for band in range(n_bands)], axis=1
    )
    totals, others = UserTotals(world.personas.astype(np.uint8), counts), simulation.paired_with
    wide = counts.astype(np.int64)
    differences: NDArray[Any] = wide - wide[others]
    memory = None
    if simulation.memory:
        failures = (events.band == MISSING).sum(axis=1, dtype=np.uint16)
        differences = paired_counts(simulation)
        per_tip = np.einsum("b,pbu->pu", values / world.n_rounds, differences)
        totals = replace(totals, failures=failures, differences=per_tip, stayed=simulation.memory.present)
        reached = (counts.any(axis=1) | (failures > 0)).any(axis=0)
        memory = memory_tally(simulation, reached, failures == 0, members)
    complete = totals.complete(world.n_rounds)  # [policy, user]
    own = _moments(wide, complete, members)
    paired = _moments(differences, complete & complete[others], members)

    reward_of = np.zeros(MISSING + 1)
    reward_of[:n_bands] = values
    time_cell = (events.weekday.astype(np.uint16) * _TIMES[1] + events.hour) * (MISSING + 1)
    by_time, by_round, curves = [], [], list[Floats]()
    for bands, regret, whole in zip(events.band, simulation.regret, complete, strict=True):
        cells = np.bincount((time_cell + bands).ravel(), minlength=np.prod(_TIMES) * (MISSING + 1))
        by_time.append(cells.reshape(*_TIMES, -1)[..., :n_bands])
        rewards = reward_of.take(bands)
        by_round.append(rewards.sum(axis=1))
        if memory:
            curves.append(np.zeros((2, 0, 0)))
        else:
            curves.append(
                _curves(rewards, regret) if whole.all() else _curves(rewards[:, whole], regret[:, whole])
            )

    sums = Tally(
        users=members.sum(axis=1),
        bands=np.stack([wide[..., member].sum(axis=-1) for member in members], axis=1),
        bands_by_time=np.array(by_time),
        reward_by_round=np.array(by_round),
        weights=_weights(simulation, members),
        own_users=own[0],
        own_sums=own[1],
        own_products=own[2],
        paired_users=paired[0],
        paired_sums=paired[1],
        paired_products=paired[2],
        curve_sums=np.array(curves)[:, 0],
        curve_squares=np.array(curves)[:, 1],
        random_regret=(simulation.random_regret * complete).sum(axis=1),
        memory=memory,
    )
    return sums, totals


def _moments(counts: Ints, included: Bools, members: Bools) -> tuple[Ints, Ints, Ints]:
    counts = counts * included[:, np.newaxis]
    groups = [counts[..., member] for member in members]
    return (
        np.stack([included[:, member].sum(axis=-1) for member in members], axis=1),
        np.stack([group.sum(axis=-1) for group in groups], axis=1),
        np.stack([np.einsum("pau,pbu->pab", group, group) for group in groups], axis=1),
    )


def _curves(rewards: Floats, regret: Floats) -> Floats:
    """From [round, user] to [sum or sum of squares, curve, point]."""
    ends = curve_rounds(len(rewards))
    sums = np.empty((2, 3, len(ends)))
    latest = np.zeros((3, rewards.shape[1]))  # in the order of CURVES
    for point, (start, end) in enumerate(zip((0, *ends[:-1]), ends, strict=True)):
        earned = rewards[start:end].sum(axis=0)
        latest[0] = earned / (end - start)
        latest[1] += earned
        latest[2] += regret[start:end].sum(axis=0)
        sums[0, :, point] = latest.sum(axis=1)
        sums[1, :, point] = np.einsum("cu,cu->c", latest, latest)
    return sums


def _weights(simulation: Simulation, members: Bools) -> Floats:
    learned = [state.get("weights", np.zeros((0, members.shape[1]))) for state in simulation.states]
    sums = np.zeros((len(learned), len(members), max(map(len, learned))))
    for policy, weights in enumerate(learned):
        for persona, member in enumerate(members):
            sums[policy, persona, : len(weights)] = weights[:, member].sum(axis=1)
    return sums
