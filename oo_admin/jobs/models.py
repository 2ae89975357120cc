import uuid
from datetime import timedelta

from django.conf import settings
from django.db import models
from django.db.models.functions import Now

from oo_admin.models import Requested


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


# Workers move these on. A waiting job stays as it is until someone resumes or cancels it.
ACTIVE = (Status.QUEUED, Status.RUNNING)
UNFINISHED = (*ACTIVE, Status.WAITING)


class Job(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    kind = models.CharField(max_length=40)
    status = models.CharField(max_length=12, choices=Status, default=Status.QUEUED)
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    created_at = models.DateTimeField(db_default=Now(), db_index=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    # How long it lay failed or cancelled before its retries.
    stopped_for = models.DurationField(null=True)
    # These steps may run side by side. One more, numbered `n_steps`, finishes the job after them.
    n_steps = models.PositiveIntegerField()
    # What messages call one of them.
    step_name = models.CharField(max_length=40, default="step")
    steps_done = models.PositiveIntegerField(default=0)
    last_claimed_at = models.DateTimeField(null=True)
    # Until then, workers leave the job to the process that created it.
    reserved_until = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["status", "finished_at"], name="jobs_by_status")]

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE

    @property
    def is_waiting(self) -> bool:
        return self.status == Status.WAITING

    @property
    def is_unfinished(self) -> bool:
        return self.status in UNFINISHED

    @property
    def can_retry(self) -> bool:
        return self.status in (Status.FAILED, Status.CANCELLED)

    @property
    def duration(self) -> timedelta | None:
        """Without the time that it lay stopped. None if it has not ended, or the clock went back."""
        if not (self.started_at and self.finished_at):
            return None
        took = self.finished_at - self.started_at - (self.stopped_for or timedelta())
        return took if took >= timedelta() else None


class JobSubject(Requested):
    """What a job is about. It shares its id with the job, which holds its status. See `start_job`."""

    job = models.OneToOneField(Job, primary_key=True, on_delete=models.CASCADE)

    class Meta:
        abstract = True


class Step(models.Model):
    job = models.ForeignKey(Job, on_delete=models.CASCADE, related_name="steps")
    index = models.PositiveIntegerField()
    status = models.CharField(max_length=12, choices=Status, default=Status.QUEUED)
    attempts = models.PositiveSmallIntegerField(default=0)
    available_at = models.DateTimeField(db_default=Now())
    # Whoever holds this token holds the step. Taking it away fences the holder off.
    token = models.UUIDField(null=True)
    lease_expires_at = models.DateTimeField(null=True)
    worker = models.CharField(max_length=300, blank=True)
    progress = models.FloatField(default=0)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "index"], name="one_step_per_index")]
        indexes = [models.Index(fields=["status", "job", "index"])]

    def __str__(self) -> str:
        return f"Step {self.index + 1}"


class Checkpoint(models.Model):
    """Where a paused step goes on. It has its own row so that heartbeats do not rewrite it."""

    step = models.OneToOneField(Step, primary_key=True, on_delete=models.CASCADE)
    data = models.BinaryField()

    def __str__(self) -> str:
        return f"Checkpoint of step {self.pk}"


class LogLine(models.Model):
    job = models.ForeignKey(Job, on_delete=models.CASCADE, related_name="log")
    at = models.DateTimeField(db_default=Now())
    message = models.TextField()
    traceback = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.message


class Role(models.TextChoices):
    WORKER = "worker"
    SCHEDULER = "scheduler"


class Presence(models.Model):
    """A process that reports for duty. A worker here is one pool process, which does one step at a time."""

    name = models.CharField(max_length=300, primary_key=True)
    role = models.CharField(max_length=12, choices=Role)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
