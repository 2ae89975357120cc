"""The further sums of a simulation whose users remember."""

import numpy as np

from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.rewards import Action
from simulations.engine.loop import Simulation
from simulations.records.events import MISSING, NO_TIP
from simulations.records.totals import MEMORY_CURVES, MemoryTally, curve_rounds


def paired_counts(simulation: Simulation) -> Floats:
    """Each policy's counts by band less its partner's, scaled to a tip in every round: [policy, band, user].

    A user counts only for as long as they stay under both, so that leaving cannot move the difference.
    """
    world, bands = simulation.world, simulation.events.band
    stayed = simulation.events.memory["present"].sum(axis=0)
    n_bands, rounds = len(world.scenario.rewards.values), np.arange(world.n_rounds)[:, np.newaxis]

    def scaled(policy: int, together: Bools) -> Floats:
        kept = np.where(together, bands[policy], np.uint8(NO_TIP))
        counts = np.stack(
            [(kept == band).view(np.uint8).sum(axis=0, dtype=np.uint16) for band in range(n_bands)]
        )
        shares: Floats = counts * (world.n_rounds / np.maximum(counts.sum(axis=0), 1))
        return shares

    differences = np.zeros((len(bands), n_bands, len(world.users)))
    for policy, other in enumerate(simulation.paired_with):
        if policy != other:
            together = rounds <= np.minimum(stayed[policy], stayed[other])
            differences[policy] = scaled(policy, together) - scaled(other, together)
    return differences


def memory_tally(simulation: Simulation, reached: Bools, sound: Bools, members: Bools) -> MemoryTally:
    """`reached` is [user], `sound` [policy, user] is where nothing failed, and `members` [persona, user]."""
    memory, events, others = simulation.memory, simulation.events, simulation.paired_with
    assert memory

    def by_persona(values: Bools | Ints) -> Ints:
        sums: Ints = values.astype(np.int64) @ members.T.astype(np.int64)
        return sums

    counted = sound & memory.started
    both, stayed = counted & counted[others], memory.present
    turned_away = memory.backlogs.turned_away if memory.backlogs else np.zeros(counted.shape, int)
    there = np.concatenate(
        [np.broadcast_to(memory.started, (1, *stayed.shape)), events.memory["present"][:-1] > 0]
    )
    stays = events.memory["present"].sum(axis=0, dtype=np.int64)
    longer = (stays - stays[others]) * both
    curves = [_curves(simulation, policy, there[:, policy], users) for policy, users in enumerate(counted)]
    regret = np.where(events.band < NO_TIP, simulation.regret, 0).sum(axis=1, dtype=float)
    return MemoryTally(
        reached=by_persona(reached),
        failures=by_persona((events.band == MISSING).sum(axis=1)),
        counted=by_persona(counted),
        stayed=by_persona(counted & stayed),
        paired=by_persona(both),
        lost=by_persona(both & stayed[others] & ~stayed),
        kept=by_persona(both & stayed & ~stayed[others]),
        stay_sums=by_persona(longer),
        stay_squares=by_persona(longer**2),
        rounds=(there.sum(axis=0) * counted).sum(axis=1),
        turned_away=(turned_away * counted).sum(axis=1),
        regret=np.where(sound, regret, 0).sum(axis=1),
        curves=np.array(curves),
    )


def _curves(simulation: Simulation, policy: int, there: Bools, users: Bools) -> Floats:
    """[curve, sum, point]. `there` [round, user] is who had not left when a round began."""
    assert simulation.memory
    events, values = simulation.events, simulation.world.scenario.rewards.values
    ends = curve_rounds(simulation.world.n_rounds)
    starts, last = np.append(0, ends[:-1]), ends - 1

    def by_point(each: Bools | Floats) -> Floats:
        return (np.add.reduceat(each, starts, dtype=float) if len(ends) < len(each) else each).astype(float)

    bands = events.band[policy]
    tipped = bands < NO_TIP
    everyone = np.ones((len(ends), len(users)))
    size = (events.memory["backlog"][last, policy] * there[last]).astype(float)
    ages = simulation.memory.ages[policy, last] * there[last] if simulation.memory.backlogs else size
    ratios = {
        "reward": (by_point(values.take(bands, mode="clip") * tipped), by_point(tipped)),
        "retention": (events.memory["present"][last, policy], everyone),
        "tasks_done": (by_point(tipped & (bands >= Action.DONE.value)).cumsum(axis=0), everyone),
        "backlog_size": (size, there[last]),
        "backlog_age": (ages, size),
    }
    sums = []
    for name in MEMORY_CURVES:
        top, bottom = (np.asarray(each if users.all() else each[:, users], float) for each in ratios[name])
        products = (np.einsum("pu,pu->p", *pair) for pair in ((top, top), (top, bottom), (bottom, bottom)))
        sums.append([top.sum(axis=1), bottom.sum(axis=1), *products])
    return np.array(sums)
