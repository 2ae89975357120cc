import json

import pytest

from simulations.scenarios.models import StoredScenario
from simulations.scenarios.shipped import shipped_scenarios
from tests.harness.api import Caller, refusal


@pytest.fixture
def api(db):
    return Caller("maintainer")


def test_a_scenario_is_created_used_replaced_and_deleted(api):
    ours = api.get("/scenarios/default") | {"name": "ours/é 100%?"}
    created = api("POST", "/scenarios", ours)
    path = created["Location"].removeprefix("/api/v1")
    assert (created.status_code, api.get(path)) == (201, ours)
    listed = {each["name"]: each["shipped"] for each in api.every_item("/scenarios?limit=1")}
    assert listed == dict.fromkeys(shipped_scenarios(), True) | {ours["name"]: False}

    def start():
        return api("POST", "/runs", {"scenario": ours["name"]}, **{"Idempotency-Key": "one"}).json()["id"]

    run, as_created = start(), {"If-Match": created["ETag"]}
    assert api("PUT", path, ours | {"change_at": 0.1}, **as_created).json()["change_at"] == 0.1
    assert start() == run
    refusal(api("PUT", path, ours, **as_created), 412)
    refusal(api("DELETE", path, **as_created), 412)
    assert api.get(path)["change_at"] == 0.1
    assert api("DELETE", path).status_code == 204
    refusal(api("GET", path), 404)


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"name": "default"}, "name"),
        ({"personas": []}, "personas"),
        ({"personas": [{"name": "a", "weight": float("nan")}]}, "personas.0.weight"),
        ({"personas": [{"name": "a", "weight": True}]}, "personas.0.weight"),
        ({"personas": [{"name": "a", "wieght": 1}]}, "personas.0.wieght"),
    ],
)
def test_a_bad_scenario_is_refused_by_field(change, field, api):
    body = api.get("/scenarios/default") | {"name": "ours"} | change
    assert list(refusal(api("POST", "/scenarios", body), 422)["fields"]) == [field]
    assert not StoredScenario.objects.exists()


@pytest.mark.parametrize("example", ["commute", "notifications"])
def test_features_and_a_catalogue_are_copied_whole(api, example):
    ours = api.get(f"/scenarios/{example}") | {"name": "ours"}
    assert api("POST", "/scenarios", ours).json() == api.get("/scenarios/ours") == ours
    assert dict(StoredScenario.objects.get().scenario) == dict(shipped_scenarios()[example]) | {
        "name": "ours"
    }
    listed = api.every_item("/scenarios")[-1]
    assert listed["features"] == list(ours["features"])
    assert listed["actions"] == [action["name"] for action in ours.get("actions", [])]


@pytest.mark.parametrize(
    ("old", "new", "field"),
    [
        ('"effort": {', '"channel": {', "features.channel"),
        ('"desk": 1', '"call": 1', "features.channel.levels.call"),
    ],
)
def test_a_repeated_feature_or_level_is_refused(api, old, new, field):
    body = json.dumps(api.get("/scenarios/commute") | {"name": "ours"}).replace(old, new)
    assert refusal(api("POST", "/scenarios", body), 422)["fields"] == {field: "Is given more than once."}


def test_shipped_and_unknown_scenarios_cannot_be_changed(api):
    refusal(api("PUT", "/scenarios/default", api.get("/scenarios/default")), 409)
    refusal(api("DELETE", "/scenarios/default"), 409)
    refusal(api("DELETE", "/scenarios/no%00ne"), 404)
