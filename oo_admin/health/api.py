"""The API's route for the status page."""

from datetime import datetime
from typing import Literal, Self
from uuid import UUID

from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from ninja import Router
from pydantic import BaseModel, Field

from oo_admin.alerts.selectors import failing
from oo_admin.api.conventions import answer, errors
from oo_admin.api.jobs import JobStatus
from oo_admin.health.report import run_checks
from oo_admin.health.workload import workload
from oo_admin.jobs.models import Job

router = Router(tags=["Audit log and status"])


class HealthCheck(BaseModel):
    status: Literal["ok", "failing", "unknown"]
    summary: str


class Worker(BaseModel):
    name: str
    seen_at: datetime
    working_on: str | None


class ListedJob(BaseModel):
    id: UUID
    kind: str
    name: str
    status: JobStatus
    error: str | None

    @classmethod
    def of(cls, job: Job, subject: Model) -> Self:
        return cls(id=job.pk, kind=job.kind, name=str(subject), status=job.status, error=job.error or None)


class ConsoleStatus(BaseModel):
    checks: dict[str, HealthCheck] = Field(description="As in `/healthz`.")
    workers: list[Worker]
    active: list[ListedJob] = Field(description="The oldest 20 that are queued or running.")
    n_active: int
    failed: list[ListedJob] = Field(description="The latest 20 that failed in the last seven days.")
    n_failed: int
    n_failing_deliveries: int


@router.get("/status", url_name="status", response={200: ConsoleStatus} | errors())
def get_status(request: HttpRequest) -> HttpResponse:
    """The health checks, the workers and the jobs. Unlike `/healthz`, it is a 200 also when a check fails."""
    checks = {each.check.name: HealthCheck(status=each.state, summary=each.summary) for each in run_checks()}
    work = workload()
    status = ConsoleStatus(
        checks=checks,
        workers=[
            Worker(name=worker.name, seen_at=worker.seen_at, working_on=str(subject) if subject else None)
            for worker, subject in work.workers
        ],
        active=[ListedJob.of(*each) for each in work.active],
        n_active=work.n_active,
        failed=[ListedJob.of(*each) for each in work.failed],
        n_failed=work.n_failed,
        n_failing_deliveries=failing().count(),
    )
    return answer(status)
