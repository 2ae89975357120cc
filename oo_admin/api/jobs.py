"""The one shape that the API gives to every kind of background work, and the routes that all kinds have."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, Literal, Self, TypeVar
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from ninja import Router
from pydantic import BaseModel, Field

from oo_admin.api.conventions import Paging, Refused, answer, errors, found
from oo_admin.jobs.models import Job, JobSubject, Status
from oo_admin.jobs.progress import progress_of
from oo_admin.jobs.services import cancel_job, retry_job
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of

Subject = TypeVar("Subject", bound=JobSubject)
JobStatus = Literal["queued", "running", "waiting", "done", "failed", "cancelled"]


class Progress(BaseModel):
    share: float = Field(description="From 0 to 1.")
    shards_done: int = Field(description="A run's shards, or the steps of other work.")
    shards: int
    seconds_left: float | None
    unattended: bool = Field(description="No worker is alive, so the work cannot move.")

    @classmethod
    def of(cls, job: Job) -> Self:
        progress = progress_of(job)
        return cls(
            share=progress.share,
            shards_done=min(job.steps_done, job.n_steps),
            shards=job.n_steps,
            seconds_left=progress.time_left.total_seconds() if progress.time_left else None,
            unattended=progress.unattended,
        )


class JobState(BaseModel):
    """Each kind adds its own fields, and fills these with `job_fields`."""

    id: UUID
    status: JobStatus
    progress: Progress
    error: str | None = Field(description="Why it failed.")
    created_by: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    url: str = Field(description="Its page.")


def job_fields(job: Job, request: HttpRequest, page: str) -> dict[str, Any]:
    return {
        "id": job.pk,
        "status": job.status,
        "progress": Progress.of(job),
        "error": job.error or None,
        "created_by": job.created_by.username if job.created_by else None,
        "created_at": job.created_at,
        "started_at": job.started_at,
        "finished_at": job.finished_at,
        "url": request.build_absolute_uri(page),
    }


class JobQuery(Paging):
    status: JobStatus | None = None
    created_by: str | None = Field(default=None, description="A username.")

    def matching(self, subjects: QuerySet[Subject]) -> QuerySet[Subject]:
        exact = {"job__status": self.status, "job__created_by__username": self.created_by}
        return subjects.filter(**{name: value for name, value in exact.items() if value is not None})


def require_done(job: Job, noun: str) -> None:
    if job.status != Status.DONE:
        raise Refused(409, f"The {noun}'s status is '{job.status}', not 'done'. {job.error}".strip())


def add_job_routes(
    router: Router,
    path: str,
    noun: str,
    subjects: Callable[[], QuerySet[Subject]],
    state: type[JobState],
    show: Callable[[Subject, HttpRequest], JobState],
    suffix: str = "",
) -> None:
    """To read, cancel and retry `path/{id}`. For "run", they are named `run`, `cancel_run`, `retry_run`."""
    name, one = noun.replace(" ", "_"), f"{path}/{{uuid:id}}{suffix}"
    changes: dict[str, Any] = {"response": {200: state} | errors(403, 404, 409)}

    def subject_of(id: UUID) -> Subject:
        return found(subjects().select_related("job__created_by"), noun, id)

    def named(verb: str) -> dict[str, Any]:
        return {"operation_id": f"{verb}_{name}", "summary": f"{verb} {noun}".title()}

    @router.get(one, url_name=name, response={200: state} | errors(404), **named("get"))
    def get(request: HttpRequest, id: UUID) -> HttpResponse:
        """Poll this until `status` is `done`, `failed` or `cancelled`."""
        return answer(show(subject_of(id), request))

    @router.post(f"{one}/cancel", url_name=f"cancel_{name}", **changes, **named("cancel"))
    @requires("jobs.change_job")
    def cancel(request: HttpRequest, id: UUID) -> HttpResponse:
        """Cancelling twice is no error. Work that is done or has failed gives a 409."""
        subject = subject_of(id)
        cancel_job(subject.job, user_of(request))
        if (status := subject.job.status) != Status.CANCELLED:
            raise Refused(409, f"The {noun}'s status is already '{status}', so there is nothing to cancel.")
        return answer(show(subject, request))

    @router.post(f"{one}/retry", url_name=f"retry_{name}", **changes, **named("retry"))
    @requires("jobs.change_job")
    def retry(request: HttpRequest, id: UUID) -> HttpResponse:
        """Go on with failed or cancelled work, keeping its finished steps. Any other gives a 409."""
        subject = subject_of(id)
        if not retry_job(subject.job, user_of(request)):
            raise Refused(
                409, f"The {noun}'s status is '{subject.job.status}', so there is nothing to retry."
            )
        return answer(show(subject, request))
