"""Following a job from a command."""

import time
from collections.abc import Callable

from django.db import OperationalError, connection
from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TimeRemainingColumn
from rich.progress import Progress as Bar

from oo_admin.commands import WorkFailed
from oo_admin.jobs.execution import execute_here
from oo_admin.jobs.models import Job, Status
from oo_admin.jobs.progress import Progress, progress_of
from oo_admin.jobs.services import cancel_job

_POLL_SECONDS = 0.25
_PATIENCE_SECONDS = 300
_INTERRUPTED = 130


def wait_for(job: Job, label: str, here: bool, measure: Callable[[Job], Progress] = progress_of) -> None:
    """Do the job `here` or follow the workers, with a bar on standard error. Raises if it ends undone."""
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    columns = (label, BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), "{task.description}")
    with Bar(*columns, console=console, redirect_stdout=False) as bar:
        task = bar.add_task("", total=1)
        warned = False

        def show() -> None:
            nonlocal warned
            progress = measure(job)
            bar.update(task, completed=progress.share, description=progress.doing)
            if progress.unattended and not warned:
                warned = True
                console.print("No worker is running. Waiting for one: `oo-admin up` or `oo-admin worker`.")

        def look() -> None:
            job.refresh_from_db()
            show()

        try:
            if here:
                execute_here(job, after_step=show)
            while job.is_active:
                time.sleep(_POLL_SECONDS)
                _despite_outage(look)
        except KeyboardInterrupt:
            if here:
                cancel_job(job, None)
            console.print("Cancelled." if here else f"Stopped waiting. The workers go on with {job}.")
            raise SystemExit(_INTERRUPTED) from None
        except Job.DoesNotExist:
            raise WorkFailed(f"The {job} was deleted before it finished.") from None
    if not job.is_waiting:
        require_done(job)


def _despite_outage(read: Callable[[], None]) -> None:
    """The workers outlast a restart of the database, so whoever waits for them should too."""
    give_up_at = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return read()
        except OperationalError:
            if time.monotonic() > give_up_at:
                raise
            connection.close()
            time.sleep(1)


def require_done(job: Job) -> None:
    if job.status == Status.FAILED:
        raise WorkFailed(f"The {job} failed. {job.error}")
    if job.status != Status.DONE:
        raise WorkFailed(f"The {job} is {job.status}, so it has no result.")
