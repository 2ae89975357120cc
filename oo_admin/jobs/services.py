"""What people do with jobs."""

from collections.abc import Collection
from datetime import timedelta
from typing import TypeVar

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models.functions import Now

from oo_admin import audit
from oo_admin.jobs import transitions
from oo_admin.jobs.idempotency import start_once
from oo_admin.jobs.lease import LEASE
from oo_admin.jobs.models import Job, JobSubject, LogLine, Status, Step
from oo_admin.jobs.queue import wake_workers
from oo_admin.jobs.subjects import subject_of
from oo_admin.models import lock_row

Subject = TypeVar("Subject", bound=JobSubject)


def start_job(
    subject: Subject,
    kind: str,
    user: User | None,
    key: str,
    summary: str,
    *,
    n_steps: int = 1,
    step_name: str = "step",
    here: bool = False,
) -> Subject:
    """Store a new `subject`, queue its job and put `summary` in the audit log, all or nothing.

    When a user repeats a `key`, they get the subject that it first started.
    """

    def store() -> None:
        subject.job = create_job(kind, n_steps, user, here, step_name)
        subject.save(force_insert=True)
        audit.record(user, subject, audit.Action.STARTED, summary)

    return start_once(subject, user, key, store)


@transaction.atomic
def create_job(
    kind: str, n_steps: int, user: User | None, here: bool = False, step_name: str = "step"
) -> Job:
    """Queue a job, to be called in the transaction that stores what the job is about.

    With `here`, workers leave it to the caller's `execute_here`.
    """
    job = Job.objects.create(
        kind=kind,
        n_steps=n_steps,
        step_name=step_name,
        created_by=user,
        reserved_until=Now() + LEASE if here else None,
    )
    # With no steps of its own, a job starts at the one that finishes it.
    Step.objects.bulk_create((Step(job=job, index=index) for index in range(max(n_steps, 1))), batch_size=500)
    if not here:
        _wake_on_commit()
    job.refresh_from_db()
    return job


@transaction.atomic
def cancel_job(job: Job, user: User | None) -> bool:
    """Returns whether there was anything left to cancel."""
    lock_row(job)
    if not job.is_unfinished:
        return False
    transitions.end(job, Status.CANCELLED)
    LogLine.objects.create(job=job, message=f"Cancelled by {user}." if user else "Cancelled.")
    audit.record(user, subject_of(job), audit.Action.CANCELLED, _how_far(job))
    job.refresh_from_db()
    return True


@transaction.atomic
def retry_job(job: Job, user: User | None) -> bool:
    """Go on with a failed or cancelled job, keeping its finished steps. Returns whether it was one."""
    lock_row(job)
    if not job.can_retry:
        return False
    job.steps.filter(status=Status.QUEUED).update(attempts=0, available_at=Now())
    row, stopped_for = Job.objects.filter(pk=job.pk), job.stopped_for
    if job.started_at and job.finished_at:
        lay = row.values_list(Now(), flat=True).get() - job.finished_at
        stopped_for = max(lay, timedelta()) + (stopped_for or timedelta())
    row.update(status=Status.QUEUED, error="", finished_at=None, stopped_for=stopped_for)
    LogLine.objects.create(job=job, message=f"Retried by {user}." if user else "Retried.")
    audit.record(user, subject_of(job), audit.Action.RETRIED, _how_far(job))
    _wake_on_commit()
    job.refresh_from_db()
    return True


@transaction.atomic
def redo_steps(job: Job, indexes: Collection[int], user: User | None) -> bool:
    """Do these steps of a job that is done once more, and finish it anew. Returns whether it was done."""
    lock_row(job)
    if job.status != Status.DONE or not indexes:
        return False
    job.steps.filter(index__in=[*indexes, job.n_steps]).delete()
    Step.objects.bulk_create(Step(job=job, index=index) for index in indexes)
    # As if it had failed with only these left.
    Job.objects.filter(pk=job.pk).update(status=Status.FAILED, steps_done=job.n_steps - len(indexes))
    return retry_job(job, user)


@transaction.atomic
def resume_job(job: Job, here: bool = False) -> bool:
    """Queue a waiting job, in the transaction that stores what it waited for. Returns whether it was one."""
    lock_row(job)
    if not job.is_waiting:
        return False
    # The time spent waiting is not time spent in the queue.
    job.steps.filter(status=Status.QUEUED).update(available_at=Now())
    Job.objects.filter(pk=job.pk).update(status=Status.QUEUED, reserved_until=Now() + LEASE if here else None)
    if not here:
        _wake_on_commit()
    job.refresh_from_db()
    return True


def _how_far(job: Job) -> str:
    return f"Steps done: {job.steps_done:,} of {job.n_steps:,}."


def _wake_on_commit() -> None:
    transaction.on_commit(lambda: wake_workers(at_least=1), robust=True)
