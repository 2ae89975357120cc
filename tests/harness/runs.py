"""Real runs, made in the test's own process. They need the database."""

from oo_admin.jobs.execution import execute, execute_here
from oo_admin.jobs.queue import claim
from simulations.runs.models import Run
from simulations.runs.requests import freeze
from simulations.runs.services import start_run


def finished_run(*, user=None, name="", **fields):
    """`fields` are those of `RunRequest`."""
    run = start_run(freeze(fields), user, name=name, here=True)
    execute_here(run.job)
    return Run.objects.select_related("job").get(pk=run.pk)


def unfinished_run(*, shards_done=0, user=None, name="", **fields):
    """A run that is left to workers, of which there are none."""
    run = start_run(freeze(fields), user, name=name)
    do_steps(run, shards_done)
    return run


def do_steps(run, count):
    for _ in range(count):
        execute(claim(run.pk))
    run.job.refresh_from_db()


def command_judged_run():
    """Two tips, each of which the judge snoozes."""
    fields = {"judge": "command", "policies": ["random"], "n_users": 1, "n_rounds": 2}
    command = """echo '{"action": "snooze", "dwell_ms": 900, "reason": "Later."}'"""
    run = start_run(freeze(fields, judge_command=command), here=True)
    execute_here(run.job)
    return Run.objects.select_related("job").get(pk=run.pk)
