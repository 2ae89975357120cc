"""Real cycles, made in the test's own process. They need the database."""

from oo_admin.jobs import transitions
from oo_admin.jobs.execution import execute_here
from oo_admin.jobs.models import Status
from simulations.scenarios.shipped import shipped_scenarios
from simulations.tuning.models import Tuning
from simulations.tuning.requests import freeze
from simulations.tuning.services import start_tuning, store_outcome

SMALL = {"n_users": 100, "n_rounds": 8, "n_samples": 4, "edit_budget": 2}
_outcomes = {}


def urgent_scenario():
    """As JSON. Everyone does urgent tasks and little else, so a small cycle finds rules for `random`."""
    default = shipped_scenarios()["default"].model_dump(mode="json")
    keen = {"name": "Keen", "weight": 1, "preferences": {"done": {"bias": -4, "priority": 7}}}
    return default | {"name": "urgent", "personas": [default["personas"][0] | keen]}


def unfinished_tuning(policy="random", **fields):
    return start_tuning(freeze(policy, {**SMALL, "scenario": urgent_scenario(), **fields}))


def finished_tuning(policy="random", **fields):
    """Staged, unless the arguments make it otherwise. Each config is worked out once for all tests."""
    tuning = unfinished_tuning(policy, **fields)
    key = tuning.config.model_dump_json()
    if key in _outcomes:
        store_outcome(tuning, _outcomes[key])
        transitions.end(tuning.job, Status.DONE)
    else:
        execute_here(tuning.job)
        _outcomes[key] = Tuning.objects.get(pk=tuning.pk).outcome
    return Tuning.objects.get(pk=tuning.pk)
