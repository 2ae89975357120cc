from oo_admin.jobs.services import cancel_job, create_job
from tests.harness.access import ANALYST, VIEWER, Route


def queued():
    return [create_job("any", 1, None).pk]


def cancelled():
    job = create_job("any", 1, None)
    cancel_job(job, None)
    return [job.pk]


ROUTES = {
    "jobs:progress": Route(VIEWER, queued),
    "jobs:cancel": Route(ANALYST, queued),
    "jobs:retry": Route(ANALYST, cancelled),
}
