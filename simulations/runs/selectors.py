"""Reading what a run stored. Large records come one at a time, so memory does not grow with the run."""

import operator
from collections.abc import Iterator
from functools import reduce

from django.db.models import QuerySet

from oo_admin.jobs.models import Status
from simulations.records.events import Events
from simulations.records.result import Result
from simulations.records.totals import Tally, UserTotals
from simulations.runs.caveats import qualified
from simulations.runs.models import EventBatch, Run, StoredResult
from simulations.stats.summary import summarise

# Enough to draw steady curves, at a cost that does not grow as the run goes on.
PROVISIONAL_SHARDS = 12
_SHARDS_A_QUERY = 20


class EventsGone(Exception):
    """A run's events were asked for, and are not stored."""


def result_of(run: Run) -> Result | None:
    """Its verdict says whom it is about, and has today's caveats."""
    stored = StoredResult.objects.defer("tally").filter(run=run).first()
    if stored is None:
        return None
    return stored.result.model_copy(update={"verdict": qualified(stored.result.verdict, run.config)})


def tally_of(run: Run) -> Tally:
    """The sums of a finished run."""
    return Tally.from_bytes(StoredResult.objects.values_list("tally", flat=True).get(run=run))


def add_up_shards(run: Run, limit: int | None = None) -> Tally | None:
    """Always in the shards' order, so that rounding does not depend on which finished first."""
    stored = run.shards.order_by("index").values_list("tally", flat=True)[:limit]
    tallies = map(Tally.from_bytes, stored.iterator(chunk_size=PROVISIONAL_SHARDS))
    first = next(tallies, None)
    return reduce(operator.add, tallies, first) if first else None


def shard_tallies(run: Run, indexes: range) -> Iterator[tuple[int, Tally]]:
    return ((index, Tally.from_bytes(data)) for index, data in _of_shards(run, indexes, "tally"))


def user_totals(run: Run) -> Iterator[tuple[range, UserTotals]]:
    """Each shard's users and their totals, in order. They outlast pruning."""
    for index, data in _of_shards(run, range(run.job.n_steps), "user_totals"):
        yield run.shard_users(index), UserTotals.from_bytes(data)


def _of_shards(run: Run, indexes: range, field: str) -> Iterator[tuple[int, bytes]]:
    """In the order of `indexes`. No cursor stays open, since a download can take its reader minutes."""
    for start in range(0, len(indexes), _SHARDS_A_QUERY):
        shards = run.shards.filter(index__in=indexes[start : start + _SHARDS_A_QUERY])
        yield from shards.order_by("index" if indexes.step > 0 else "-index").values_list("index", field)


def provisional_result(run: Run) -> Result | None:
    """The result for the first users to finish. Its curves are for watching; its verdict is not for use."""
    tally = add_up_shards(run, PROVISIONAL_SHARDS)
    return summarise(run.config, tally) if tally else None


def _readable_batches(run: Run) -> QuerySet[EventBatch]:
    """None, once pruning has begun."""
    return EventBatch.objects.filter(shard__run=run, shard__run__events_pruned_at=None)


def has_events(run: Run) -> bool:
    return _readable_batches(run).count() == run.job.n_steps


def require_events(run: Run) -> None:
    """Raises `EventsGone` unless the run is finished and still has its events."""
    if run.events_pruned_at:
        raise EventsGone(f"The events of run {run.pk} were pruned on {run.events_pruned_at:%Y-%m-%d}.")
    if run.job.status != Status.DONE:
        raise EventsGone(f"Run {run.pk} has not finished, so its events cannot be read.")


def events_of_shard(run: Run, index: int) -> Events:
    batch = _readable_batches(run).filter(shard__index=index).first()
    if batch is None:
        pruned_at = Run.objects.filter(pk=run.pk).values_list("events_pruned_at", flat=True).first()
        fate = f"were pruned on {pruned_at:%Y-%m-%d}" if pruned_at else "are not stored"
        raise EventsGone(f"The events of run {run.pk} {fate}.")
    return Events.from_parquet(batch.parquet, len(run.shard_users(index)))


def event_batches(run: Run) -> Iterator[tuple[range, Events]]:
    """Each shard's users and their events, in order."""
    for index in range(run.job.n_steps):
        yield run.shard_users(index), events_of_shard(run, index)
