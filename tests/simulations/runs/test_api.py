import pytest
from django.utils import timezone

from oo_admin.jobs.models import Job
from simulations.runs.models import Run
from tests.harness.api import Caller, refusal
from tests.harness.runs import do_steps, finished_run, unfinished_run
from tests.harness.trainings import finished_training, training_run


@pytest.fixture
def api(db):
    return Caller("analyst")


def test_a_result_files_config_starts_the_same_run_again(api):
    first = api.get(f"/runs/{finished_run(seed=7, min_effect=0.02).pk}/result")
    response = api("POST", "/runs", first["config"] | {"name": "Again"})
    created = response.json()
    assert (response.status_code, created["status"], created["config"]) == (201, "queued", first["config"])
    assert created["progress"]["unattended"]
    path = response["Location"].removeprefix("/api/v1")
    for part in ("result", "events"):
        assert "queued" in refusal(api("GET", f"{path}/{part}"), 409)["detail"]

    do_steps(Run.objects.get(name="Again"), 2)
    state = api.get(path)
    assert (state["status"], state["progress"]["share"], state["created_by"]) == ("done", 1, "analyst")
    assert state["sentence"] == first["verdict"]["sentence"]
    assert state["url"] == f"http://testserver/runs/{created['id']}/"
    assert len(first["events"]) == 200
    assert api.get(f"{path}/result")["events"] == first["events"]


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"n_users": True}, "n_users"),
        ({"n_users": 1.5}, "n_users"),
        ({"n_rounds": "5"}, "n_rounds"),
        ({"n_users": 1_000_000, "n_rounds": 10_000}, "n_users"),
        ({"seed": 10**30}, "seed"),
        ({"min_effect": float("nan")}, "min_effect"),
        ({"min_effect": True}, "min_effect"),
        ({"n_user": 5}, "n_user"),
        ({"policies": "linucb-v1"}, "policies"),
        ({"policies": ["linucb-v1", 3]}, "policies.1"),
        ({"policies": ["nobody"]}, "policies"),
        ({"scenario": "no\x00where"}, "scenario"),
        ({"use_llm": True, "judge": "rule"}, "use_llm"),
        ({"engine_version": 999}, "engine_version"),
        ({"name": "a\x00"}, "name"),
        ({"name": "a" * 201}, "name"),
    ],
)
def test_a_bad_value_is_named_and_starts_nothing(body, field, api):
    assert list(refusal(api("POST", "/runs", body), 422)["fields"]) == [field]
    assert not Run.objects.exists()


def test_a_key_gives_its_sender_the_same_run_for_the_same_body(api):
    def post(caller, **body):
        return caller("POST", "/runs", body, **{"Idempotency-Key": "build-1"})

    first = post(api, seed=1).json()["id"]
    assert post(api, seed=1).json()["id"] == first
    for other in ({"seed": 2}, {"seed": 1, "name": "Other"}):
        assert list(refusal(post(api, **other), 409)["fields"]) == ["Idempotency-Key"]
    assert post(Caller("analyst", "colleague"), seed=1).json()["id"] != first
    assert Run.objects.count() == 2


def test_a_key_allows_for_what_freezing_fills_in(api):
    trained = finished_training(run=training_run(seed=42).pk).name
    for number, body in enumerate([{"policies": [trained]}, {"scenario": "backlog", "judge": "file"}]):
        first, again = (api("POST", "/runs", body, **{"Idempotency-Key": str(number)}) for _ in range(2))
        assert (first.status_code, again.json()["id"]) == (201, first.json()["id"])


def test_a_key_outlasts_the_scenario_that_its_body_names(db):
    api, key = Caller("maintainer"), {"Idempotency-Key": "build-1"}
    api("POST", "/scenarios", api.get("/scenarios/default") | {"name": "brief"})
    first = api("POST", "/runs", {"scenario": "brief"}, **key).json()["id"]
    assert api("DELETE", "/scenarios/brief").status_code == 204
    assert api("POST", "/runs", {"scenario": "brief"}, **key).json()["id"] == first


def test_a_run_comes_with_its_notes_and_tags(api):
    run = unfinished_run()
    Run.objects.update(notes="Shipped in May.", tags="launch q3")
    for state in (api.get(f"/runs/{run.pk}"), *api.get("/runs")["items"]):
        assert (state["notes"], state["tags"]) == ("Shipped in May.", ["launch", "q3"])


def test_a_run_need_not_use_a_stored_scenario(api):
    scenario = api.get("/scenarios/default") | {"name": "ad hoc"}
    key = {"Idempotency-Key": "one"}
    assert api("POST", "/runs", {"scenario": scenario}, **key).json()["config"]["scenario"] == "ad hoc"
    refusal(api("POST", "/runs", {"scenario": scenario | {"change_at": 0.1}}, **key), 409)


def test_runs_are_listed_in_pages_and_filtered(api):
    done = finished_run(name="Monday", policies=["random", "linucb-v1"], user=api.user)
    queued = [unfinished_run() for _ in range(2)]

    def ids(query):
        return sorted(item["id"] for item in api.every_item(f"/runs?limit=2&{query}"))

    assert api.get("/runs?limit=2")["count"] == 3
    assert ids("pinned=false&scenario=default") == sorted(str(run.pk) for run in (done, *queued))
    for query in (
        "status=done",
        "q=monday",
        "policy=random",
        "created_by=analyst",
        f"outcome={done.outcome}",
    ):
        assert ids(query) == [str(done.pk)]
    assert ids("status=waiting") == ids("pinned=true") == ids("scenario=other") == []


@pytest.mark.parametrize(
    "query",
    ["status=late", "staus=done", "limit=0", f"offset={10**30}", "scenario=%00", "policy=x", "q=a&q=b"],
)
def test_a_bad_filter_is_named(query, api):
    assert list(refusal(api("GET", f"/runs?{query}"), 422)["fields"]) == [query.split("=")[0]]


def test_pages_of_events_add_up_to_those_of_the_result(api):
    path = f"/runs/{finished_run(n_users=260, n_rounds=2).pk}"
    events = api.get(f"{path}/result")["events"]
    assert api.every_item(f"{path}/events?limit=400") == events
    wanted = [each for each in events if (each["policy"], each["action"]) == ("linucb-v1", "dismiss")]
    assert wanted
    assert api.every_item(f"{path}/events?policy=linucb-v1&action=dismiss&limit=40") == wanted
    assert api.get(f"{path}/events?user=u259&round=1")["items"] == events[-2:]
    assert list(refusal(api("GET", f"{path}/events?persona=nobody"), 422)["fields"]) == ["persona"]


def test_pruned_events_are_gone_and_the_rest_of_the_result_is_not(api):
    path = f"/runs/{finished_run().pk}"
    Run.objects.update(events_pruned_at=timezone.now())
    assert "?events=false" in refusal(api("GET", f"{path}/result"), 410)["detail"]
    assert "pruned" in refusal(api("GET", f"{path}/events"), 410)["detail"]
    assert {"verdict", "events"} & set(api.get(f"{path}/result?events=false")) == {"verdict"}


def test_a_run_is_cancelled_and_retried_only_when_that_makes_sense(api):
    path = f"/runs/{unfinished_run().pk}"
    refusal(api("POST", f"{path}/retry"), 409)
    assert [api("POST", f"{path}/cancel").json()["status"] for _ in range(2)] == ["cancelled"] * 2
    assert api("POST", f"{path}/retry").json()["status"] == "queued"

    Job.objects.update(status="failed", error="Out of memory.")
    refusal(api("POST", f"{path}/cancel"), 409)
    assert api.get(path)["error"] == "Out of memory."
