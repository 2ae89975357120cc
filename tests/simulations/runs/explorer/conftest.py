import pytest

from oo_admin.jobs.execution import execute_here
from simulations.engine.loop import Simulation
from simulations.records.event_rows import all_event_rows
from simulations.records.scenario import Scenario
from simulations.runs import sharding
from simulations.runs.models import Run
from simulations.runs.requests import freeze
from simulations.runs.selectors import event_batches
from simulations.runs.services import start_run
from tests.harness.engine import FailingPolicy


@pytest.fixture
def run(db, monkeypatch):
    """Six shards, with awkward names. The last policy fails for u20."""
    real = Simulation.of

    def failing(config, users, **options):
        simulation = real(config, users, **options)
        if users[0] == 20:
            simulation.policies[-1] = FailingPolicy(simulation.policies[-1], 1)
        return simulation

    monkeypatch.setattr(Simulation, "of", failing)
    monkeypatch.setattr(sharding, "_FEWEST_WORTH_SPLITTING", 4)
    config = freeze({"n_users": 23, "n_rounds": 6, "policies": ["linucb-v1", "oracle", "egreedy-v1"]})
    scenario = config.scenario.model_dump()
    for persona in scenario["personas"]:
        persona["name"] = f"=<i>{persona['name']}"
    for kind in scenario["tasks"]:
        kind["titles"] = ["@<i>title"]
    run = start_run(config.model_copy(update={"scenario": Scenario(**scenario)}), None, here=True)
    execute_here(run.job)
    return Run.objects.select_related("job").get(pk=run.pk)


@pytest.fixture
def events(run):
    """As the result file has them."""
    tables = (table for batch in event_batches(run) for table in all_event_rows(run.config, *batch))
    return [row for table in tables for row in table.to_pylist()]
