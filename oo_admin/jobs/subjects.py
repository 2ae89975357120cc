"""What a job is about: the row that has a one-to-one link to it."""

from django.db.models import Model, QuerySet

from oo_admin.jobs.models import Job


def subject_of(job: Job) -> Model:
    """The job itself if nothing links to it."""
    return next((getattr(job, name) for name in _links() if hasattr(job, name)), job)


def with_subjects(jobs: QuerySet[Job]) -> list[tuple[Job, Model]]:
    return [(job, subject_of(job)) for job in jobs.prefetch_related(*_links())]


def _links() -> list[str]:
    return [link.name for link in Job._meta.related_objects if link.one_to_one]
