"""How a step or a job ends. The caller holds the lock on the job's row."""

from datetime import timedelta

from django.db.models import F
from django.db.models.functions import Now

from oo_admin.jobs.models import Checkpoint, Job, LogLine, Status, Step
from oo_admin.retries import backoff

MAX_ATTEMPTS = 4
FIRST_DELAY = timedelta(seconds=1)


def complete(job: Job, step: Step) -> None:
    Step.objects.filter(pk=step.pk).update(status=Status.DONE, token=None, progress=1, finished_at=Now())
    Checkpoint.objects.filter(step=step).delete()
    if step.index == job.n_steps:
        end(job, Status.DONE)
        return
    Job.objects.filter(pk=job.pk).update(steps_done=F("steps_done") + 1)
    if job.steps_done + 1 == job.n_steps:
        Step.objects.create(job=job, index=job.n_steps)


def pause(step: Step, checkpoint: bytes, progress: float, lasting: bool = True) -> None:
    Checkpoint(step=step, data=checkpoint).save()
    attempts = 0 if lasting else step.attempts - 1
    Step.objects.filter(pk=step.pk).update(
        status=Status.QUEUED, token=None, attempts=attempts, progress=progress
    )


def wait(job: Job, step: Step, checkpoint: bytes, progress: float) -> None:
    """The steps stay queued: it is the job's status that keeps workers away."""
    pause(step, checkpoint, progress)
    job.steps.filter(status=Status.RUNNING).update(status=Status.QUEUED, token=None, attempts=0)
    Job.objects.filter(pk=job.pk).update(status=Status.WAITING, reserved_until=None)


def start_over(job: Job) -> None:
    """What the running steps have read is out of date. They save nothing, and are done again."""
    job.steps.filter(status=Status.RUNNING).update(status=Status.QUEUED, token=None, attempts=0, progress=0)


def set_back(job: Job, step: Step, cause: str, traceback: str = "") -> None:
    """An attempt failed: queue another after a delay, or fail the job when they are used up."""
    name = "The last step" if step.index == job.n_steps else f"{job.step_name.capitalize()} {step.index + 1}"
    message = f"{name}, attempt {step.attempts} of {MAX_ATTEMPTS}, on {step.worker}: {cause}"
    LogLine.objects.create(job=job, message=message, traceback=traceback)
    if step.attempts >= MAX_ATTEMPTS:
        end(job, Status.FAILED, f"{name} failed {step.attempts} times. The last time, {cause}")
        return
    delay = backoff(FIRST_DELAY, step.attempts)
    Step.objects.filter(pk=step.pk).update(status=Status.QUEUED, token=None, available_at=Now() + delay)


def end(job: Job, status: Status, error: str = "") -> None:
    job.steps.filter(status=Status.RUNNING).update(status=Status.QUEUED, token=None)
    Job.objects.filter(pk=job.pk).update(status=status, error=error, finished_at=Now(), reserved_until=None)
    if error:
        LogLine.objects.create(job=job, message=error)
