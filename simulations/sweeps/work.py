"""A sweep as a job: one step for each shard, then the result and the confirming run."""

import operator
from functools import reduce

from oo_admin.jobs.kinds import JobFailed, Pause, Save
from oo_admin.jobs.lease import Lease
from simulations.engine.tally import tally
from simulations.runs.work import take_turn
from simulations.sweeps.measurements import measure
from simulations.sweeps.models import Sweep, SweepShard
from simulations.sweeps.records import Sums
from simulations.sweeps.services import confirm_best


class SweepWork:
    def perform(self, lease: Lease) -> Save | Pause:
        sweep = Sweep.objects.get(pk=lease.job_id)
        simulation = take_turn(lease, sweep.config.run, sweep.shard_users(lease.index), "sweep")
        if isinstance(simulation, Pause):
            return simulation
        sums = Sums.of(tally(simulation)[0])
        return SweepShard(sweep=sweep, index=lease.index, sums=sums.to_bytes()).save

    def finish(self, lease: Lease) -> Save:
        sweep = Sweep.objects.get(pk=lease.job_id)
        if sweep.shards.count() != sweep.job.n_steps:
            raise JobFailed("Some of this sweep's shards are missing from the database: start it again.")
        result = measure(sweep.config, add_up_shards(sweep))
        sweep.summary = result.model_dump(mode="json")
        sweep.best_setting = "" if result.best is None else sweep.config.label(result.best)

        def save() -> None:
            sweep.save(update_fields=["summary", "best_setting"])
            confirm_best(sweep, sweep.job.created_by)

        return save


def add_up_shards(sweep: Sweep) -> Sums:
    stored = sweep.shards.values_list("sums", flat=True).iterator(chunk_size=100)
    return reduce(operator.add, map(Sums.from_bytes, stored))
