"""How far a job is, for someone who is watching it."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Sum
from django.db.models.functions import Now

from simulations.jobs.models import Job, Role, Status
from simulations.jobs.presence import alive

# Pace is taken from this many of the latest steps, so that it follows the load on the workers.
_RECENT_STEPS = 20


@dataclass(frozen=True)
class Progress:
    share: float
    time_left: timedelta | None = None
    # Nothing can move the job: no worker is alive, and no other process has reserved it.
    unattended: bool = False


def progress_of(job: Job) -> Progress:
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
    if not done or job.started_at is None:
        return Progress(0.0)

    since, recent = job.started_at, done
    if job.steps_done > _RECENT_STEPS:
        finished = job.steps.filter(status=Status.DONE).order_by("-finished_at")
        since = finished.values_list("finished_at", flat=True)[_RECENT_STEPS] or since
        recent = _RECENT_STEPS + under_way
    return Progress(done / steps, (now - since) * (steps - done) / recent)
