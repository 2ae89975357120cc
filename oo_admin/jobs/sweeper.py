"""Recovery from dead workers and lost messages. The scheduler calls `sweep` every few seconds."""

from datetime import timedelta

from django.db import transaction
from django.db.models.functions import Now

from oo_admin.clock import pull_back
from oo_admin.jobs import transitions
from oo_admin.jobs.lease import LEASE
from oo_admin.jobs.models import ACTIVE, Job, Role, Status, Step
from oo_admin.jobs.presence import report_presence
from oo_admin.jobs.queue import wake_workers

# No step is put off for longer.
_LONGEST_DELAY = timedelta(minutes=15)


def sweep() -> None:
    report_presence(Role.SCHEDULER)
    pull_back_future_times()
    reclaim_expired()
    wake_workers()


def pull_back_future_times() -> None:
    """Times stored while the clock ran ahead would hold work up until that false date."""
    jobs = Job.objects.filter(status__in=ACTIVE)
    for rows, field, furthest, instead in (
        (Step.objects.filter(status=Status.RUNNING), "lease_expires_at", 2 * LEASE, Now() + LEASE),
        (Step.objects.filter(status=Status.QUEUED), "available_at", _LONGEST_DELAY, Now()),
        (jobs, "reserved_until", 2 * LEASE, Now() + LEASE),
        (jobs, "last_claimed_at", LEASE, Now()),
    ):
        pull_back(rows, field, beyond=Now() + furthest, to=instead)


def reclaim_expired() -> None:
    expired = Step.objects.filter(status=Status.RUNNING, lease_expires_at__lt=Now())
    for step_id, job_id in list(expired.values_list("pk", "job_id")):
        with transaction.atomic():
            job = Job.objects.select_for_update(skip_locked=True).filter(pk=job_id).first()
            # The holder may have renewed or finished since the first look.
            step = expired.filter(pk=step_id).first()
            if job and step:
                cause = "its worker stopped answering: it was killed, froze or ran out of memory."
                transitions.set_back(job, step, cause)
