"""A fitted scenario, and the check that goes with it wherever it is used."""

import pytest

from simulations.logs.fitting.records import FitCheck, Panel, Row
from simulations.logs.models import ScenarioFit
from simulations.logs.provenance import fingerprint
from simulations.logs.services import delete_log, start_fit
from simulations.scenarios.services import create_scenario, delete_scenario, update_scenario
from simulations.scenarios.shipped import shipped_scenarios
from tests.harness.pages import charts, words
from tests.harness.runs import finished_run
from tests.harness.stored_logs import imported_tips, queued_fit, worked

pytestmark = pytest.mark.django_db

DEFAULT = shipped_scenarios()["default"]


@pytest.fixture
def log():
    return imported_tips(n_users=100, n_rounds=5, tasks_per_round=2)


def test_a_fit_makes_one_scenario_whose_page_shows_real_beside_simulated(staff_client, log):
    address = f"/logs/{log.pk}/fit/"
    assert "already a scenario named 'default'" in words(staff_client.post(address, {"name": "default"}))
    started = staff_client.post(address, {"name": "ours", "once": "x"}).url
    fit = worked(ScenarioFit.objects.get())
    assert staff_client.post(address, {"name": "ours", "once": "x"}).url == started

    response, check = staff_client.get(fit.scenario.get_absolute_url()), fit.held_out_check
    assert check.headline in words(response)
    assert "edited since" not in words(response)
    assert "Edit mix" in words(response)
    real, simulated = charts(response)[f"{check.panels[0].title}, real beside simulated"]["data"]
    assert list(zip(real["y"], simulated["y"], strict=True)) == [
        (row.real, row.simulated) for row in check.panels[0].rows
    ]


def test_the_page_says_where_they_disagree(staff_client):
    fit = queued_fit()
    row = Row(
        label="4",
        users=20,
        real=0.5,
        real_interval=(0.4, 0.6),
        simulated=0.1,
        difference_interval=(0.2, 0.6),
        disagrees=True,
    )
    rows = (row, row.model_copy(update={"label": "1", "disagrees": False}))
    panel = Panel(key="priority", title="By priority", axis="Priority", unit="reward", rows=rows)
    counts = {name: 1 for name, field in FitCheck.model_fields.items() if field.annotation is int}
    check = FitCheck(
        headline="It differs.", disagreements=("Too low.",), notes=(), sizes=(), panels=(panel,), **counts
    )
    ScenarioFit.objects.update(stored_check=check.model_dump(mode="json"))
    page = words(staff_client.get(fit.get_absolute_url()))
    assert "It differs. Too low. Distrust a run’s result where it turns on this gap" in page
    assert "Differs: 4" in page
    assert "Differs: 1" not in page


def test_runs_link_to_the_check_through_edits_and_deletions(staff_client, log):
    queued = start_fit(log.pk, "ours", None)
    create_scenario(DEFAULT.model_copy(update={"name": "ours"}), None)
    fit = worked(queued)
    assert fit.scenario.name == "ours copy"

    def page_of(run):
        return staff_client.get(run.get_absolute_url()).text

    as_fitted, unrelated = finished_run(scenario="ours copy"), finished_run(scenario="ours")
    changed = fit.scenario.scenario.model_copy(update={"tasks": DEFAULT.tasks})
    stored = update_scenario(fit.scenario, changed, None, version=1)
    assert "edited since it was fitted" in words(staff_client.get(stored.get_absolute_url()))
    assert "edited before this run" in page_of(finished_run(scenario="ours copy"))
    assert fit.get_absolute_url() not in page_of(unrelated)

    delete_log(log.pk, None)
    delete_scenario(stored, None, version=2)
    assert fit.get_absolute_url() in page_of(as_fitted)
    assert "edited before this run" not in page_of(as_fitted)
    assert fit.held_out_check.headline in words(staff_client.get(fit.get_absolute_url()))


def test_names_and_descriptions_are_no_edit_but_a_weight_is():
    def with_first_persona(**changes):
        first, *others = DEFAULT.personas
        return DEFAULT.model_copy(
            update={"name": "x", "personas": (first.model_copy(update=changes), *others)}
        )

    assert fingerprint(with_first_persona(name="y", description="z")) == fingerprint(DEFAULT)
    assert fingerprint(with_first_persona(weight=123)) != fingerprint(DEFAULT)
