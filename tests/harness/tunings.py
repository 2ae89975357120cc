"""Real cycles, made in the test's own process. They need the database."""

from simulations.jobs.execution import execute_here
from simulations.scenarios.shipped import shipped_scenarios
from simulations.tuning.models import Tuning
from simulations.tuning.requests import freeze
from simulations.tuning.services import start_tuning

SMALL = {"n_users": 100, "n_rounds": 8, "n_samples": 4}


def urgent_scenario():
    """As JSON. Everyone does urgent tasks and little else, so a small cycle finds rules for `random`."""
    default = shipped_scenarios()["default"].model_dump(mode="json")
    keen = {"name": "Keen", "weight": 1, "preferences": {"done": {"bias": -4, "priority": 7}}}
    return default | {"name": "urgent", "personas": [default["personas"][0] | keen]}


def unfinished_tuning(policy="random", **fields):
    return start_tuning(freeze(policy, {**SMALL, "scenario": urgent_scenario(), **fields}))


def finished_tuning(policy="random", **fields):
    """Staged, unless the arguments make it otherwise."""
    tuning = unfinished_tuning(policy, **fields)
    execute_here(tuning.job)
    return Tuning.objects.get(pk=tuning.pk)
