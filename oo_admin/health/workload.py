"""What the workers are doing, and what has lately failed."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Model
from django.db.models.functions import Now

from oo_admin.jobs.models import ACTIVE, Job, Presence, Role, Status, Step
from oo_admin.jobs.presence import alive
from oo_admin.jobs.subjects import with_subjects

_JOBS_LISTED = 20
_FAILED_WITHIN = timedelta(days=7)


@dataclass(frozen=True)
class Workload:
    """The lists of jobs are cut short, and the counts are not."""

    workers: list[tuple[Presence, Model | None]]  # each with what it is working on
    active: list[tuple[Job, Model]]
    n_active: int
    failed: list[tuple[Job, Model]]
    n_failed: int


def workload() -> Workload:
    busy = dict(Step.objects.filter(status=Status.RUNNING).values_list("worker", "job"))
    subjects = {job.pk: subject for job, subject in with_subjects(Job.objects.filter(pk__in=busy.values()))}
    active = Job.objects.filter(status__in=ACTIVE).order_by("created_at")
    failed = Job.objects.filter(status=Status.FAILED, finished_at__gte=Now() - _FAILED_WITHIN)
    return Workload(
        workers=[
            (worker, subjects.get(busy[worker.name]) if worker.name in busy else None)
            for worker in alive(Role.WORKER).order_by("name")
        ],
        active=with_subjects(active[:_JOBS_LISTED]),
        n_active=active.count(),
        failed=with_subjects(failed.order_by("-finished_at")[:_JOBS_LISTED]),
        n_failed=failed.count(),
    )
