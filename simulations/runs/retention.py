"""Pruning old runs' event batches. Results, sums and per-user totals are never pruned."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Count, Exists, OuterRef, QuerySet, Sum
from django.db.models.functions import Length, Now
from django.template.defaultfilters import filesizeformat

from oo_admin import audit
from oo_admin.jobs.models import ACTIVE, Job
from oo_admin.write_lock import giving_way, without_wiping
from simulations.runs.models import EventBatch, Run, Shard

MAX_DAYS = 36_500
# The scheduler's chores take turns, and the sweeper is one of them.
CHORE_SECONDS = 0.5
_BEFORE_ANY_RUN = datetime(1900, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Storage:
    runs: int
    size: int


def storage_of(batches: QuerySet[EventBatch]) -> Storage:
    """Both databases know a batch's length without reading it."""
    totals = batches.aggregate(runs=Count("shard__run", distinct=True), size=Sum(Length("parquet")))
    return Storage(totals["runs"], totals["size"] or 0)


def prunable(days: int) -> QuerySet[Run]:
    """Unpinned runs that ended more than `days` ago and still have events, oldest first."""
    old = Run.objects.filter(job__finished_at__lt=Now() - timedelta(days=days)).exclude(
        job__status__in=ACTIVE
    )
    has_batches = Exists(EventBatch.objects.filter(shard__run=OuterRef("pk")))
    unpruned = old.filter(events_cleared=False, events_pruned_at=None)
    return unpruned.filter(has_batches, pinned=False).order_by("job__finished_at")


def prune(days: int) -> Storage:
    """Returns what was pruned."""
    runs = size = 0
    for run in prunable(days).defer("frozen_config"):
        with giving_way():
            marked = _mark(run, days)
        if marked:
            runs, size = runs + 1, size + marked.size
    for _ in _delete_marked():
        pass
    return Storage(runs, size)


def prune_a_little() -> None:
    """The scheduler's chore. With retention off, it only finishes what `prune` or a deletion began."""
    deadline = time.monotonic() + CHORE_SECONDS
    for _ in _chore_steps(settings.OO_EVENT_RETENTION_DAYS):
        if time.monotonic() > deadline:
            return


def _chore_steps(days: int) -> Iterator[None]:
    yield from _delete_marked()
    while days and (run := prunable(days).first()):
        _mark(run, days)
        yield from _delete_marked()


@transaction.atomic
def _mark(run: Run, days: int) -> Storage | None:
    """From here on the run has no events for any reader, however many batches remain."""
    # Retrying and pinning take the same lock, so the run may have been spared since it was listed.
    Job.objects.select_for_update().filter(pk=run.pk).first()
    if not prunable(days).filter(pk=run.pk).update(events_pruned_at=Now()):
        return None
    storage = storage_of(EventBatch.objects.filter(shard__run=run))
    age = f"{days} day{'' if days == 1 else 's'}"
    audit.record(None, run, audit.Action.PRUNED, f"{filesizeformat(storage.size)} of events, over {age} old.")
    return storage


def _delete_marked() -> Iterator[None]:
    """One batch to a transaction, so that no other writer waits long."""
    # A bound, since SQLite does not seek an index for what is merely not null.
    marked = Run.objects.filter(events_cleared=False, events_pruned_at__gt=_BEFORE_ANY_RUN)
    while run := marked.order_by("events_pruned_at").values_list("pk", flat=True).first():
        yield from _delete_singly(EventBatch.objects.filter(shard__run=run))
        with giving_way():
            Run.objects.filter(pk=run).update(events_cleared=True)
        yield
    yield from _delete_singly(Shard.objects.filter(run=None))


def _delete_singly(doomed: QuerySet[EventBatch] | QuerySet[Shard]) -> Iterator[None]:
    while some := list(doomed.values_list("pk", flat=True)[:100]):
        for pk in some:
            with giving_way(), without_wiping():
                doomed.model.objects.filter(pk=pk).delete()
            yield
