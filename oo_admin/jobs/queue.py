"""The queue is the table of steps. A broker message carries nothing: it only wakes a worker to look."""

import logging
import uuid
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce, Now

from oo_admin.jobs.lease import LEASE, Lease
from oo_admin.jobs.models import ACTIVE, Job, Role, Status, Step
from oo_admin.jobs.presence import alive, process_name

logger = logging.getLogger(__name__)

WORK_TASK = "jobs.work"


def _ready_steps() -> QuerySet[Step]:
    return Step.objects.filter(status=Status.QUEUED, available_at__lte=Now())


def _open_to_workers() -> QuerySet[Job]:
    return Job.objects.filter(Q(reserved_until=None) | Q(reserved_until__lt=Now()), status__in=ACTIVE)


def waiting_jobs() -> QuerySet[Job]:
    """Jobs with a step that a worker could take now."""
    return _open_to_workers().filter(Exists(_ready_steps().filter(job=OuterRef("pk"))))


def claim_next() -> Lease | None:
    """A step of the job that has waited longest for its turn, so that no job can starve another."""
    in_turn = waiting_jobs().order_by(F("last_claimed_at").asc(nulls_first=True), "created_at")
    while job_id := in_turn.values_list("pk", flat=True).first():
        if lease := claim(job_id):
            return lease
    return None


@transaction.atomic
def claim(job_id: UUID, reserve: bool = False) -> Lease | None:
    job = Job.objects.select_for_update().filter(pk=job_id, status__in=ACTIVE).first()
    step = _ready_steps().filter(job=job_id).order_by("index").first()
    if job is None or step is None:
        return None
    token = uuid.uuid4()
    Step.objects.filter(pk=step.pk).update(
        status=Status.RUNNING,
        token=token,
        lease_expires_at=Now() + LEASE,
        attempts=F("attempts") + 1,
        worker=process_name(),
    )
    Job.objects.filter(pk=job_id).update(
        status=Status.RUNNING,
        started_at=Coalesce("started_at", Now()),
        last_claimed_at=Now(),
        reserved_until=Now() + LEASE if reserve else None,
    )
    finishes_job = step.index == job.n_steps
    return Lease(job_id, job.kind, step.pk, step.index, token, finishes_job, reserves_job=reserve)


def wake_workers(at_least: int = 0) -> None:
    """Send one message for each idle worker that could get a step."""
    # Imported here, so that a command which needs no worker does not pay for Celery.
    from oo_admin.celery import app

    busy = Step.objects.filter(status=Status.RUNNING).values("worker")
    idle = alive(Role.WORKER).exclude(name__in=busy).count()
    wanted = _ready_steps().filter(job__in=_open_to_workers())[: max(idle, at_least)].count()
    try:
        for _ in range(wanted):
            app.send_task(WORK_TASK)
    except Exception as error:
        # Each transport has errors of its own. None loses work: the sweeper wakes workers again.
        logger.warning("Could not reach the broker, so work waits in the database: %s", error)
