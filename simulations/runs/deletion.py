"""Deleting a run. Its shards, which may be gigabytes, are left for `retention` to clear bit by bit."""

from django.contrib.auth.models import User
from django.db import router
from django.db.models.deletion import Collector, ProtectedError

from oo_admin.jobs.deletion import delete_work, under_way
from oo_admin.jobs.models import Job
from simulations.runs.models import Run

_RECORDS_NAMED = 5


def obstacle_to_deleting(run: Run) -> str | None:
    """A record keeps the run that it rests on by pointing at it with `on_delete=PROTECT`."""
    if problem := under_way(run):
        return problem
    if run.pinned:
        return "This run is pinned. Unpin it first."
    try:
        Collector(router.db_for_write(Job)).collect([run.job])
    except ProtectedError as error:
        names = sorted(f"{record._meta.verbose_name} “{record}”" for record in error.protected_objects)
        more = f" and {len(names) - _RECORDS_NAMED:,} more" if len(names) > _RECORDS_NAMED else ""
        return f"Other records rest on this run: {', '.join(names[:_RECORDS_NAMED])}{more}."
    return None


def delete_run(run: Run, user: User | None) -> None:
    """Raises `InvalidInput` with the obstacle. A run that is already gone is no error."""
    delete_work(run, user, _summary, obstacle_to_deleting)


def _summary(run: Run) -> str:
    size = f"{run.n_users:,} × {run.n_rounds:,} (users × rounds), seed {run.config.seed}"
    return f"{', '.join(run.config.policy_names)}: {size}. {run.sentence}"
