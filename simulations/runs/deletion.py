"""Deleting a run. Its shards, which may be gigabytes, are left for `retention` to clear bit by bit."""

from django.contrib.auth.models import User
from django.db import router, transaction
from django.db.models.deletion import Collector, ProtectedError

from oo_admin import audit
from oo_admin.errors import InvalidInput
from oo_admin.jobs.models import Job
from simulations.runs.models import Run

_RECORDS_NAMED = 5


def obstacle_to_deleting(run: Run) -> str | None:
    """A record keeps the run that it rests on by pointing at it with `on_delete=PROTECT`."""
    if run.job.is_unfinished:
        return "This run is under way. Cancel it first."
    if run.pinned:
        return "This run is pinned. Unpin it first."
    try:
        Collector(router.db_for_write(Job)).collect([run.job])
    except ProtectedError as error:
        names = sorted(f"{record._meta.verbose_name} “{record}”" for record in error.protected_objects)
        more = f" and {len(names) - _RECORDS_NAMED:,} more" if len(names) > _RECORDS_NAMED else ""
        return f"Other records rest on this run: {', '.join(names[:_RECORDS_NAMED])}{more}."
    return None


@transaction.atomic
def delete_run(run: Run, user: User | None) -> None:
    """Raises `InvalidInput` with the obstacle. A run that is already gone is no error."""
    # Retrying and pinning take the same lock.
    Job.objects.select_for_update().filter(pk=run.pk).first()
    current = Run.objects.select_related("job").filter(pk=run.pk).first()
    if current is None:
        return
    if obstacle := obstacle_to_deleting(current):
        raise InvalidInput({"": obstacle})
    size = f"{current.n_users:,} × {current.n_rounds:,} (users × rounds), seed {current.config.seed}"
    summary = f"{', '.join(current.config.policy_names)}: {size}. {current.sentence}"
    audit.record(user, current, audit.Action.DELETED, summary.strip())
    current.job.delete()
