import json

import pytest
from django.contrib.admin.models import LogEntry

from oo_admin.errors import InvalidInput
from simulations.runs.requests import freeze
from simulations.scenarios.models import StoredScenario
from simulations.scenarios.services import EditConflict, create_scenario, delete_scenario, update_scenario
from tests.harness.runs import finished_run
from tests.harness.scenarios import scenario_with, stored_scenario

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("name", ["drift", "taken"])
def test_a_name_is_not_given_twice(name):
    stored_scenario("taken")
    with pytest.raises(InvalidInput, match="name: There is already"):
        create_scenario(scenario_with(name=name), None)
    with pytest.raises(InvalidInput, match="name: There is already"):
        update_scenario(stored_scenario(), scenario_with(name=name), None, 1)


def test_the_audit_log_names_what_was_added_removed_and_edited():
    flag = {"of": "context", "share": 0.5}
    stored = stored_scenario(features={"a": flag, "b": flag, "c": flag})
    update_scenario(stored, scenario_with(features={"a": flag, "b": flag | {"share": 1}, "d": flag}), None, 1)
    assert LogEntry.objects.latest("pk").change_message == (
        "Changed features. Added the feature “d”. Removed the feature “c”. Edited the feature “b”."
    )


def test_a_scenario_that_no_file_could_hold_is_not_stored():
    levels = {"levels": dict.fromkeys(map(str, range(100)), 1)}
    features = {f"f{index}": levels | {"of": "user"} for index in range(40)}
    personas = [{"name": name, "features": dict.fromkeys(features, levels)} for name in "ab"]
    stored = stored_scenario(features=features)
    with pytest.raises(InvalidInput, match=r"too large for a file.*20,000 values"):
        update_scenario(stored, scenario_with(features=features, personas=personas), None, 1)


def test_of_two_editors_who_read_the_same_version_only_the_first_saves():
    read_by_both = stored_scenario()
    update_scenario(read_by_both, scenario_with(description="first"), None, 1)
    with pytest.raises(EditConflict):
        update_scenario(read_by_both, scenario_with(description="second"), None, 1)
    with pytest.raises(EditConflict):
        delete_scenario(read_by_both, None, 1)
    assert StoredScenario.objects.get().scenario.description == "first"
    assert [entry.change_message for entry in LogEntry.objects.order_by("pk")] == ["", "Changed description."]


def test_editing_or_deleting_a_scenario_never_changes_an_earlier_run(staff_client):
    stored = stored_scenario(rewards={"dismiss": -3})
    run = finished_run(scenario="ours")

    def downloaded():
        return staff_client.get(f"/runs/{run.pk}/result.json", {"events": "1"}).getvalue()

    before = downloaded()
    assert min(event["reward"] for event in json.loads(before)["events"]) == -3
    edited = update_scenario(stored, scenario_with(personas=[{"name": "Other"}]), None, 1)
    assert freeze({"scenario": "ours"}).persona_names == ["Other"]
    assert downloaded() == before
    delete_scenario(edited, None, 2)
    assert downloaded() == before
    assert "Deadline chaser" in staff_client.get(run.get_absolute_url()).text


def test_a_run_takes_a_whole_scenario_and_names_its_bad_field():
    fields = scenario_with().model_dump(mode="json")
    assert freeze({"scenario": fields}).scenario == scenario_with()
    with pytest.raises(InvalidInput) as refusal:
        freeze({"scenario": fields | {"changeat": 1}})
    assert refusal.value.problems == {
        "scenario.changeat": "There is no such field. Did you mean 'change_at'?"
    }
