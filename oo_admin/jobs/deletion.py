"""Deleting a job together with what it is about."""

from collections.abc import Callable

from django.contrib.auth.models import User
from django.db import transaction

from oo_admin import audit
from oo_admin.errors import InvalidInput
from oo_admin.jobs.models import Job, JobSubject
from oo_admin.jobs.services import Subject


def under_way(subject: JobSubject) -> str | None:
    """The obstacle to deleting that all work has."""
    noun = subject._meta.verbose_name
    return f"This {noun} is under way. Cancel it first." if subject.job.is_unfinished else None


@transaction.atomic
def delete_work(
    subject: Subject,
    user: User | None,
    summary: Callable[[Subject], str],
    obstacle: Callable[[Subject], str | None] = under_way,
) -> None:
    """The audit log keeps `summary`. Raises `InvalidInput` with the obstacle. What is gone is no error."""
    # Retrying and pinning take the same lock.
    Job.objects.select_for_update().filter(pk=subject.pk).first()
    current = type(subject)._default_manager.select_related("job").filter(pk=subject.pk).first()
    if current is None:
        return
    if problem := obstacle(current):
        raise InvalidInput({"": problem})
    audit.record(user, current, audit.Action.DELETED, summary(current).strip())
    current.job.delete()
