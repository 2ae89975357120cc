"""A run as a job: one step for each shard, then the result."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from oo_admin.jobs.kinds import TURN_SECONDS, JobFailed, Pause, Save, Wait
from oo_admin.jobs.lease import Lease
from policies.algorithms.installed import PluginError
from policies.remote.call_log import CallLog
from simulations.engine.judge import Judge
from simulations.engine.loop import Simulation
from simulations.engine.rule_judge import RuleJudge
from simulations.engine.tally import tally
from simulations.engine.world import World
from simulations.records.config import RunConfig
from simulations.runs.engine_check import require_this_engine
from simulations.runs.file_judging.work import play_wave
from simulations.runs.model_judging.storage import store_records
from simulations.runs.models import EventBatch, Run, Shard, StoredResult
from simulations.runs.selectors import add_up_shards, user_totals
from simulations.runs.service_calls import calls_of, store_calls
from simulations.stats.summary import final_result


@contextmanager
def _blaming_plug_ins() -> Iterator[None]:
    """A retry would meet the same fault."""
    try:
        yield
    except PluginError as error:
        raise JobFailed(str(error)) from error


@contextmanager
def _judging(
    lease: Lease, config: RunConfig
) -> Iterator[tuple[Callable[[World], Judge], Callable[[], bool]]]:
    """The judge, and a way to ask whether its model is failing."""
    if config.judge.model is None:
        yield RuleJudge, lambda: False
        return
    # Imported here, so that other runs do not pay for the model layer.
    from oo_admin.llm.client import Asker
    from simulations.runs.judges.model_judge import ModelJudge

    with Asker(config.judge.model, lease.job_id) as asker:
        yield partial(ModelJudge, asker=asker, check=lease.check), lambda: asker.is_failing


@_blaming_plug_ins()
def _take_file_turn(lease: Lease, run: Run, calls: dict[str, CallLog]) -> Simulation | Wait:
    require_this_engine(run.config.engine_version, "run", "events")
    if all(policy.is_local for policy in run.config.policies):
        return play_wave(lease, run, Simulation.of(run.config, np.arange(run.n_users)), lease.checkpoint())
    # Imported here, so that local runs do not pay for httpx.
    from simulations.runs.file_judging.remote_wave import play_remote_wave

    return play_remote_wave(lease, run, calls)


@_blaming_plug_ins()
def take_turn(
    lease: Lease, config: RunConfig, users: range, noun: str, calls: dict[str, CallLog] | None = None
) -> Simulation | Pause:
    """Simulate these users from the step's checkpoint on, until they are finished or the turn is over.

    `noun` is what messages call the job. `calls` gets each remote policy's log, even if this raises.
    """
    require_this_engine(config.engine_version, noun, "events")

    def play(simulation: Simulation) -> None:
        turn_ends = time.monotonic() + TURN_SECONDS
        lease.report(simulation.progress)
        while not simulation.finished:
            simulation.advance(1)
            lease.report(simulation.progress)
            # Failures that a checkpoint held would outlive the outage and the job's retry.
            if time.monotonic() > turn_ends and not is_failing():
                return

    with _judging(lease, config) as (judge, is_failing):
        if not all(policy.is_local for policy in config.policies):
            # Imported here, so that local runs do not pay for httpx.
            from simulations.runs.remote_turn import take_remote_turn

            return take_remote_turn(lease, config, users, {} if calls is None else calls, play, judge)

        simulation = Simulation.of(config, np.array(users), judge=judge)
        if checkpoint := lease.checkpoint():
            simulation.restore(checkpoint)
        play(simulation)
    return simulation if simulation.finished else Pause(simulation.save())


class RunWork:
    def perform(self, lease: Lease) -> Save | Pause | Wait:
        run = Run.objects.get(pk=lease.job_id)
        calls: dict[str, CallLog] = {}
        save_calls = partial(store_calls, run, lease.index, calls)
        try:
            simulation = (
                _take_file_turn(lease, run, calls)
                if run.config.judge.mode == "file"
                else take_turn(lease, run.config, run.shard_users(lease.index), "run", calls)
            )
        except JobFailed as failure:
            failure.save = save_calls
            raise
        if isinstance(simulation, Pause | Wait):
            return simulation

        sums, totals = tally(simulation)
        shard = Shard(run=run, index=lease.index, tally=sums.to_bytes(), user_totals=totals.to_bytes())
        parquet = simulation.events.to_parquet()

        def save() -> None:
            shard.save()
            store_records(EventBatch.objects.create(shard=shard, parquet=parquet), simulation.judge)
            if run.events_pruned_at:
                # It was retried after pruning, and the chore may be done with it.
                EventBatch.objects.filter(shard=shard).delete()
            save_calls()

        return save

    def finish(self, lease: Lease) -> Save:
        run = Run.objects.get(pk=lease.job_id)
        sums = add_up_shards(run)
        if sums is None or sums.users.sum() != run.n_users:
            raise JobFailed("Some of this run's shards are missing from the database: start the run again.")
        result = final_result(run.config, sums, (totals for _, totals in user_totals(run)))
        stored = StoredResult(run=run, summary=result.model_dump(mode="json"), tally=sums.to_bytes())
        calls = calls_of(run)

        def save() -> None:
            stored.save(force_insert=True)
            store_calls(run, lease.index, calls)
            verdict = result.verdict
            Run.objects.filter(pk=run.pk).update(outcome=verdict.outcome or "", sentence=verdict.sentence)

        return save
