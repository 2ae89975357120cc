"""Real sweeps, made in the test's own process. They need the database."""

from oo_admin.jobs.execution import execute_here
from simulations.sweeps.models import Sweep
from simulations.sweeps.requests import freeze
from simulations.sweeps.services import start_sweep


def unfinished_sweep(values=None, *, policy="egreedy-v1", name="", **fields):
    """`fields` are `baseline` and those of `RunRequest`."""
    return start_sweep(freeze(policy, values or {"epsilon": "0.2 0.5"}, **fields), name=name)


def finished_sweep(values=None, **fields):
    """Its confirming run is still queued."""
    sweep = unfinished_sweep(values, **fields)
    execute_here(sweep.job)
    return Sweep.objects.get(pk=sweep.pk)


def confirmed_sweep(values=None, **fields):
    sweep = finished_sweep(values, **fields)
    execute_here(sweep.confirmation.job)
    return Sweep.objects.get(pk=sweep.pk)
