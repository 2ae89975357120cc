"""The metrics of the queue and of jobs."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import product

from django.conf import settings
from django.db.models import Count

from oo_admin.health.checks import longest_wait
from oo_admin.jobs.models import ACTIVE, Job, Role, Status, Step
from oo_admin.jobs.presence import alive
from oo_admin.metrics.families import Metric, gauge


def collect() -> Iterator[Metric]:
    counts = Job.objects.values_list("kind", "status").annotate(Count("pk"))
    stored = {(kind, status): count for kind, status, count in counts}
    jobs = [(*key, stored.get(key, 0)) for key in product(settings.OO_JOB_KINDS, Status.values)]
    yield gauge("oo_jobs", "Stored jobs.", ["kind", "status"], jobs)

    steps = Step.objects.filter(job__status__in=ACTIVE)
    queue = [(status, steps.filter(status=status).count()) for status in ACTIVE]
    yield gauge("oo_queue_steps", "Steps of the jobs under way.", ["status"], queue)
    wait = (longest_wait() or timedelta()).total_seconds()
    yield gauge("oo_queue_wait_seconds", "How long the oldest work has waited for a worker.", [], [[wait]])
    processes = [(role, alive(role).count()) for role in Role]
    yield gauge("oo_processes", "Workers and schedulers that are running.", ["role"], processes)
