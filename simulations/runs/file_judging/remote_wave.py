"""A wave in which some policies are services. They get its rewards when its responses have come."""

from dataclasses import replace
from functools import partial

import numpy as np

from oo_admin.jobs.kinds import Wait
from oo_admin.jobs.lease import Lease
from policies.algorithms.arrays import Ints
from policies.algorithms.situation import Situation
from policies.remote.call_log import CallLog
from simulations.engine.loop import Simulation
from simulations.records.events import MISSING, NO_TIP
from simulations.records.tasks import Tasks
from simulations.runs.file_judging.models import Wave
from simulations.runs.file_judging.work import play_wave
from simulations.runs.models import Run
from simulations.runs.remote_turn import Attempt, remote_policies


def play_remote_wave(lease: Lease, run: Run, calls: dict[str, CallLog]) -> Simulation | Wait:
    """Nobody knows which rewards of a broken turn arrived. The next teaches new users from the start."""
    attempt, saved = Attempt.read(lease.checkpoint(), lease)
    latest = Wave.objects.filter(run=run).order_by("number").last()
    was_broken = latest is not None and latest.rewards_begun
    attempt_id = Attempt.new(lease).id if was_broken else attempt.id
    calls.update(attempt.calls)

    def before_rewards() -> None:
        Wave.objects.filter(run=run, judgments__isnull=False).update(rewards_begun=True)
        if was_broken:
            for index, spec in enumerate(run.config.policies):
                if spec.remote:
                    _teach_again(simulation, index)

    with remote_policies(lease, run.config, range(run.n_users), attempt_id, calls) as policies:
        simulation = Simulation.of(run.config, np.arange(run.n_users), policies)
        outcome = play_wave(lease, run, simulation, saved, before_rewards)
    if isinstance(outcome, Wait):
        return replace(outcome, checkpoint=Attempt(id=attempt_id, calls=calls).before(outcome.checkpoint))
    return outcome


def _teach_again(simulation: Simulation, index: int) -> None:
    world, events = simulation.world, simulation.events
    for round_ in range(simulation.rounds_done):
        band = events.band[index, round_]
        judged = band < NO_TIP
        situation, position = _as_shown(simulation, index, round_)
        rewards = world.scenario.rewards.values.take(band, mode="clip")
        learned = simulation.policies[index].learn(
            simulation.states[index], situation, position * judged, rewards, judged
        )
        band[~learned & (band != NO_TIP)] = MISSING


def _as_shown(simulation: Simulation, index: int, round_: int) -> tuple[Situation, Ints]:
    """A past round and the picks in it. Where users remember, only those picks are left to show."""
    world, events = simulation.world, simulation.events
    if not events.memory:
        return world.scene(round_).situation, events.position[index, round_]
    everyone = np.arange(len(world.users))
    situation = world.codebook.picks(events, index, np.full_like(everyone, round_), everyone)
    tasks, numbers = Tasks(events.tasks[round_, [index]]), events.memory["tip"][round_, [index]]
    return replace(situation, tip_names=partial(world.tip_names, round_, tasks, numbers)), np.zeros_like(
        everyone
    )
