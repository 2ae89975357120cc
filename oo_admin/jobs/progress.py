"""How far a job is, for someone who is watching it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Min, Sum
from django.db.models.functions import Now

from oo_admin.jobs.models import Job, Role, Status
from oo_admin.jobs.presence import alive

# Pace is taken from this many of the latest steps, so that it follows the load on the workers.
_RECENT_STEPS = 20


@dataclass(frozen=True)
class Progress:
    share: float
    time_left: timedelta | None = None
    # Nothing can move the job: no worker is alive, and no other process has reserved it.
    unattended: bool = False
    doing: str = ""  # in words, from a kind of job that has stages


def progress_of(job: Job) -> Progress:
    if job.is_waiting:
        return Progress((job.steps.aggregate(total=Sum("progress"))["total"] or 0.0) / max(job.n_steps, 1))
    if not job.is_active:
        return Progress(1.0 if job.status == Status.DONE else job.steps_done / max(job.n_steps, 1))

    now = Job.objects.filter(pk=job.pk).values_list(Now(), flat=True).first() or job.created_at
    reserved = job.reserved_until is not None and job.reserved_until > now
    begun = job.steps.filter(status__in=[Status.QUEUED, Status.RUNNING], progress__gt=0)
    under_way = begun.aggregate(total=Sum("progress"))["total"] or 0.0
    steps = max(job.n_steps, 1)
    done = min(job.steps_done + under_way, steps)
    if not reserved and not alive(Role.WORKER).exists():
        return Progress(done / steps, unattended=True)
    if job.started_at is None:
        return Progress(0.0)

    since, recent = _recent_work(job, job.started_at)
    recent += under_way
    if not recent or since > now:
        return Progress(done / steps)
    return Progress(done / steps, (now - since) * (steps - done) / recent)


def _recent_work(job: Job, started_at: datetime) -> tuple[datetime, float]:
    """A moment, and the steps finished since. The time that a job lay stopped says nothing of its pace."""
    # A retry makes every unfinished step available anew.
    queued_at = job.steps.exclude(status=Status.DONE).aggregate(at=Min("available_at"))["at"]
    since = max(started_at, queued_at or started_at)
    finished = job.steps.filter(status=Status.DONE, finished_at__gte=since).order_by("-finished_at")
    times = list(finished.values_list("finished_at", flat=True)[: _RECENT_STEPS + 1])
    if len(times) > _RECENT_STEPS:
        return times[-1] or since, _RECENT_STEPS
    return since, len(times)
