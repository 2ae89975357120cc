"""A run as a job: one step for each shard, then the result."""

import time

import numpy as np

from simulations.engine import ENGINE_VERSION
from simulations.engine.loop import Simulation
from simulations.engine.tallying import tally
from simulations.jobs.kinds import TURN_SECONDS, JobFailed, Pause, Save
from simulations.jobs.lease import Lease
from simulations.records.config import RunConfig
from simulations.runs.models import EventBatch, Run, Shard, StoredResult
from simulations.runs.selectors import add_up_shards
from simulations.stats.summary import summarise


def take_turn(lease: Lease, config: RunConfig, users: range, noun: str) -> Simulation | Pause:
    """Simulate these users from the step's checkpoint on, until they are finished or the turn is over.

    `noun` is what messages call the job.
    """
    if config.engine_version != ENGINE_VERSION:
        raise JobFailed(
            f"This {noun} was started on version {config.engine_version} of the engine, and a worker has "
            f"version {ENGINE_VERSION}. Their events cannot be mixed: start the {noun} again."
        )
    simulation = Simulation.of(config, np.array(users))
    if checkpoint := lease.checkpoint():
        simulation.restore(checkpoint)

    turn_ends = time.monotonic() + TURN_SECONDS
    while not simulation.finished:
        simulation.advance(1)
        lease.report(simulation.rounds_done / config.n_rounds)
        if time.monotonic() > turn_ends and not simulation.finished:
            return Pause(simulation.save())
    return simulation


class RunWork:
    def perform(self, lease: Lease) -> Save | Pause:
        run = Run.objects.get(pk=lease.job_id)
        simulation = take_turn(lease, run.config, run.shard_users(lease.index), "run")
        if isinstance(simulation, Pause):
            return simulation

        sums, totals = tally(simulation)
        shard = Shard(run=run, index=lease.index, tally=sums.to_bytes(), user_totals=totals.to_bytes())
        parquet = simulation.events.to_parquet()

        def save() -> None:
            shard.save()
            EventBatch.objects.create(shard=shard, parquet=parquet)

        return save

    def finish(self, lease: Lease) -> Save:
        run = Run.objects.get(pk=lease.job_id)
        sums = add_up_shards(run)
        if sums is None or sums.users.sum() != run.n_users:
            raise JobFailed("Some of this run's shards are missing from the database: start the run again.")
        result = summarise(run.config, sums)
        stored = StoredResult(run=run, summary=result.model_dump(mode="json"), tally=sums.to_bytes())

        def save() -> None:
            stored.save(force_insert=True)
            verdict = result.verdict
            Run.objects.filter(pk=run.pk).update(outcome=verdict.outcome or "", sentence=verdict.sentence)

        return save
