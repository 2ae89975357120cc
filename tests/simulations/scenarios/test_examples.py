"""The shipped examples give way to a team's scenario of the same name."""

import pytest

from simulations.runs.requests import freeze
from simulations.scenarios.selectors import all_scenarios
from simulations.scenarios.services import create_scenario
from simulations.scenarios.shipped import EXAMPLES, shipped_scenarios
from tests.harness.api import Caller, refusal
from tests.harness.pages import words
from tests.harness.scenarios import filled_in, scenario_with

pytestmark = [pytest.mark.django_db, pytest.mark.parametrize("name", EXAMPLES)]


def test_the_api_and_runs_get_the_teams_until_it_is_deleted(name):
    api, path, ours = Caller("maintainer"), f"/scenarios/{name}", scenario_with(name=name)
    body = ours.model_dump(mode="json")
    refusal(api("PUT", path, body), 409)
    assert api("POST", "/scenarios", body).status_code == 201
    assert api.get(path) == body
    assert freeze({"scenario": name}).scenario == all_scenarios()[name] == ours
    assert [each["shipped"] for each in api.every_item("/scenarios") if each["name"] == name] == [False]
    assert api("PUT", path, body | {"change_at": 0.1}).json()["change_at"] == 0.1
    assert api("DELETE", path).status_code == 204
    assert freeze({"scenario": name, "policies": ["random"]}).scenario == shipped_scenarios()[name]


def test_the_console_shows_and_edits_the_teams(staff_client, name):
    example = shipped_scenarios()[name].description
    assert example in words(staff_client.get("/scenarios/"))
    stored = create_scenario(scenario_with(name=name, description="Our own."), None)
    for page in ("/scenarios/", f"/scenarios/{name}/", "/runs/new/"):
        shown = words(staff_client.get(page))
        assert ("Our own." in shown, example in shown) == (True, False), page
    url = f"{stored.get_absolute_url()}about/"
    form = staff_client.get(url)
    assert "takes the place of the shipped example" in words(form)
    staff_client.post(url, filled_in(form) | {"description": "Edited."})
    assert all_scenarios()[name].description == "Edited."
