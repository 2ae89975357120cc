"""The one step of a run that is judged by file."""

from collections.abc import Callable

from oo_admin.jobs.kinds import Wait
from oo_admin.jobs.lease import Lease
from simulations.engine.loop import Simulation
from simulations.runs.file_judging.models import Wave
from simulations.runs.judges.by_file.waves import FileJudge, Stamp, rounds_of_waves, score
from simulations.runs.models import Run


def play_wave(
    lease: Lease,
    run: Run,
    simulation: Simulation,
    checkpoint: bytes | None,
    before_rewards: Callable[[], None] = lambda: None,
) -> Simulation | Wait:
    """Apply the wave that was judged, then score the next and wait for it. `simulation` is a new one."""
    waves = rounds_of_waves(run.config)
    latest = Wave.objects.filter(run=run).order_by("number").last()
    number = latest.number if latest else 0
    stamp = Stamp.of(run.pk, number)
    simulation.judge = FileJudge(simulation.world, stamp, (latest and latest.judgments) or {})

    # A wave and its checkpoint are stored in one transaction.
    if latest and checkpoint:
        simulation.restore(checkpoint)
        lease.report(simulation.rounds_done / run.n_rounds)
        if latest.judgments is None:
            return Wait(checkpoint)
        before_rewards()
        for round_ in waves[number - 1]:
            simulation.judge_and_learn(simulation.scene(round_))
        lease.report(simulation.rounds_done / run.n_rounds)
    while not simulation.finished:
        number += 1
        if requests := list(score(simulation, Stamp.of(run.pk, number), waves[number - 1])):
            return Wait(simulation.save(), Wave(run=run, number=number, requests=requests).save)
        # Nobody got a tip, so there is nothing to wait for.
        for round_ in waves[number - 1]:
            simulation.judge_and_learn(simulation.scene(round_))
    return simulation
