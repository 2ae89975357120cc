"""Doing a claimed step, and recording how it went."""

import gc
import logging
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from billiard.exceptions import SoftTimeLimitExceeded
from django.conf import settings
from django.db import Error, connection, transaction

from oo_admin.errors import one_line
from oo_admin.jobs import transitions
from oo_admin.jobs.kinds import JobFailed, Pause, Wait, kind_named
from oo_admin.jobs.lease import Lease, LeaseLost
from oo_admin.jobs.models import Job, Status, Step
from oo_admin.jobs.queue import claim
from oo_admin.jobs.sweeper import reclaim_expired
from oo_admin.text import storable

logger = logging.getLogger(__name__)


def execute(lease: Lease) -> None:
    with suppress(LeaseLost), lease.kept_alive():
        try:
            _attempt(lease)
        except LeaseLost:
            raise
        except Exception as error:
            _record_failure(lease, error)
    # Model instances refer to each other, so a step's blobs are freed only by the collector, which counts
    # objects and not bytes. The young generations are enough, and quick.
    gc.collect(1)


def execute_here(job: Job, after_step: Callable[[], None] = lambda: None) -> None:
    """Do the job in this process, until it ends or waits. Should the process die, workers take over."""
    while job.is_active:
        if lease := claim(job.pk, reserve=True):
            execute(lease)
        else:
            time.sleep(0.1)
            reclaim_expired()
        job.refresh_from_db()
        after_step()


def _attempt(lease: Lease) -> None:
    kind = kind_named(lease.kind)
    outcome = kind.finish(lease) if lease.finishes_job else kind.perform(lease)
    with _fenced(lease) as (job, step):
        if isinstance(outcome, Pause | Wait) and outcome.save:
            outcome.save()
        if isinstance(outcome, Pause):
            transitions.pause(step, outcome.checkpoint, lease.progress, outcome.lasting)
        elif isinstance(outcome, Wait):
            transitions.wait(job, step, outcome.checkpoint, lease.progress)
        else:
            outcome()
            transitions.complete(job, step)


def _record_failure(lease: Lease, error: Exception) -> None:
    try:
        with _fenced(lease) as (job, step):
            if isinstance(error, JobFailed):
                if error.save:
                    error.save()
                transitions.end(job, Status.FAILED, storable(str(error)))
            else:
                details = "".join(traceback.format_exception(error))
                transitions.set_back(job, step, storable(_in_words(error)), storable(details))
    except Error as database_error:
        logger.warning(
            "A step of job %s failed, and will be tried again when its lease runs out: %s (%s)",
            lease.job_id,
            _in_words(error),
            one_line(database_error),
        )
        connection.close()


@contextmanager
def _fenced(lease: Lease) -> Iterator[tuple[Job, Step]]:
    """A transaction that only the step's present holder can enter."""
    with transaction.atomic():
        job = Job.objects.select_for_update().filter(pk=lease.job_id).first()
        step = lease.held_step().first()
        if job is None or step is None:
            raise LeaseLost
        yield job, step


def _in_words(error: Exception) -> str:
    if isinstance(error, SoftTimeLimitExceeded):
        return f"it hung, and was stopped after {settings.OO_STEP_DEADLINE} seconds."
    if isinstance(error, MemoryError):
        return "the worker ran out of memory."
    detail = one_line(error).rstrip(".")
    if isinstance(error, Error):
        return f"the database refused it: {detail}."
    return f"it met an unexpected {type(error).__name__}: {detail}."
