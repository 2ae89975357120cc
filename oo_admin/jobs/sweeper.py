"""Recovery from dead workers and lost messages. The scheduler calls `sweep` every few seconds."""

from django.db import transaction
from django.db.models.functions import Now

from oo_admin.jobs import transitions
from oo_admin.jobs.models import Job, Role, Status, Step
from oo_admin.jobs.presence import report_presence
from oo_admin.jobs.queue import wake_workers


def sweep() -> None:
    report_presence(Role.SCHEDULER)
    reclaim_expired()
    wake_workers()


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
