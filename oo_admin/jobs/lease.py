"""A worker's hold on one step."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from oo_admin.errors import one_line
from oo_admin.jobs.models import Checkpoint, Job, Step

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=10)
HEARTBEAT_SECONDS = 1.0


class LeaseLost(Exception):
    """The job was cancelled, or the step was given to someone else."""


@dataclass
class Lease:
    job_id: UUID
    kind: str
    step_id: int
    index: int
    token: UUID
    finishes_job: bool
    reserves_job: bool
    progress: float = field(default=0.0, init=False)
    _lost: bool = field(default=False, init=False)

    def report(self, progress: float) -> None:
        """Note the share of the step that is done, and stop if it is no longer wanted. It does no I/O."""
        self.progress = progress
        self.check()

    def check(self) -> None:
        if self._lost:
            raise LeaseLost

    def checkpoint(self) -> bytes | None:
        saved = Checkpoint.objects.filter(step=self.step_id).first()
        return bytes(saved.data) if saved else None

    @transaction.atomic
    def take_checkpoint(self) -> bytes | None:
        """Read it and delete it, for work that cannot be repeated from the same point."""
        Job.objects.select_for_update().filter(pk=self.job_id).first()
        if not self.held_step().exists():
            raise LeaseLost
        saved = self.checkpoint()
        Checkpoint.objects.filter(step=self.step_id).delete()
        return saved

    def held_step(self) -> QuerySet[Step]:
        """The step, or nothing once the lease is lost."""
        return Step.objects.filter(pk=self.step_id, token=self.token)

    @contextmanager
    def kept_alive(self) -> Iterator[None]:
        over = threading.Event()
        threading.Thread(target=self._beat, args=[over], name="heartbeat", daemon=True).start()
        try:
            yield
        finally:
            over.set()

    def _beat(self, over: threading.Event) -> None:
        # Work that hangs must not keep its lease for ever. Celery interrupts it at the deadline; where
        # that fails or does not apply, the lease runs out.
        deadline = time.monotonic() + settings.OO_STEP_DEADLINE
        while not over.wait(HEARTBEAT_SECONDS) and not self._lost and time.monotonic() < deadline:
            try:
                renewed = self.held_step().update(lease_expires_at=Now() + LEASE, progress=self.progress)
                self._lost = not renewed
                if renewed and self.reserves_job:
                    Job.objects.filter(pk=self.job_id).update(reserved_until=Now() + LEASE)
            except Error as error:
                logger.warning(
                    "Could not renew the lease on a step of job %s: %s", self.job_id, one_line(error)
                )
                connection.close()
        connection.close()
