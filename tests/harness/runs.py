"""Real runs, made in the test's own process. They need the database."""

from simulations.jobs.execution import execute_here
from simulations.runs.models import Run
from simulations.runs.requests import freeze
from simulations.runs.services import start_run


def finished_run(*, user=None, name="", **fields):
    """`fields` are those of `RunRequest`."""
    run = start_run(freeze(fields), user, name=name, here=True)
    execute_here(run.job)
    return Run.objects.select_related("job").get(pk=run.pk)
