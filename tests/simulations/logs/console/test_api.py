"""Logs, their evaluations and their fits, by token."""

import json

import pytest
from django.contrib.admin.models import LogEntry

from oo_admin.uploads.models import Upload
from simulations.logs.models import LogEvaluation, ScenarioFit, StoredLog
from tests.harness.api import Caller, refusal
from tests.harness.openapi import checked
from tests.harness.pages import words
from tests.harness.serving import ServeCaller, score_body
from tests.harness.stored_logs import (
    CLICKS,
    COLUMNS,
    as_file,
    evaluated,
    fittable,
    imported,
    queued_fit,
    worked,
)

pytestmark = pytest.mark.django_db


@pytest.fixture
def api():
    return Caller("maintainer")


def finished(api, model, response):
    assert response.status_code == 201, response.content
    worked(model.objects.get(pk=response.json()["id"]))
    return api.get(f"http://testserver{response['Location']}")


def test_a_file_and_its_rows_give_one_log_with_a_guessed_or_a_given_mapping(api):
    rows = [dict(zip("xyz", line.split(","), strict=True)) for line in CLICKS.splitlines()[1:]]
    mapping = {"action": "X", "reward": "y", "propensity": "z"}
    guessed = finished(api, StoredLog, api.send_file("/logs", as_file()))
    given = finished(
        api, StoredLog, api("POST", "/logs", {"rows": rows, "mapping": mapping, "name": " Rows "})
    )

    assert guessed["origin"]["mapping"].items() >= COLUMNS.items()
    assert (given["origin"]["mapping"]["action"], given["name"], guessed["name"]) == (
        "x",
        "Rows",
        "clicks.csv",
    )
    assert guessed["contents"] == given["contents"] == imported().stored_contents
    assert [each["id"] for each in api.every_item("/logs?q=rows&source=file&status=done")] == [given["id"]]


def test_a_key_imports_a_file_once_and_refuses_another_file(api):
    first, again = (api.send_file("/logs", as_file(), idempotency_key="k") for _ in range(2))
    assert (first.json()["id"], Upload.objects.count()) == (again.json()["id"], 1)
    refusal(api.send_file("/logs", as_file(CLICKS + "a,1,0.8\n"), idempotency_key="k"), 409)


@pytest.mark.parametrize(
    ("text", "options", "field"),
    [
        ("", None, "file"),
        ("a,b\n1,2\n", None, "mapping.reward"),
        (CLICKS, {"mapping": COLUMNS | {"user": "who"}}, "mapping.user"),
        (CLICKS, {"mapping": {"reward": "click", "context": ["click"]}}, "mapping.context"),
        ("loss\n1\n", {"mapping": {"reward": "loss"}}, "mapping.reward"),
        (CLICKS, {"mapping": {"rewrad": "click"}}, "mapping.rewrad"),
        (CLICKS, {"name": "a\x00"}, "name"),
        (CLICKS, [], "options"),
    ],
)
def test_a_bad_upload_names_its_field_and_stores_nothing(api, text, options, field):
    assert list(refusal(api.send_file("/logs", as_file(text), options), 422)["fields"]) == [field]
    assert not Upload.objects.exists()


def test_a_body_that_holds_no_table_is_refused(api, settings):
    refusal(api("POST", "/logs", CLICKS), 400)
    for body in ({}, {"rows": []}, {"rows": [1]}, '{"rows": [{"a": 1}], "rows": [{"a": 2}]}'):
        assert list(refusal(api("POST", "/logs", body), 422)["fields"]) == ["rows"]
    stray = checked(api.client.post("/api/v1/logs", {"name": "x"}))
    assert set(refusal(stray, 422)["fields"]) == {"name", "file"}
    many = {"rows": [{"click": 1}] * 30_000}
    assert api("POST", "/logs", many).status_code == 201
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 1000
    refusal(api("POST", "/logs", many), 413)


def test_a_refused_import_is_corrected_without_a_second_upload(api):
    swapped = {"mapping": COLUMNS | {"reward": "propensity", "propensity": "click"}}
    log = finished(api, StoredLog, api.send_file("/logs", as_file(), swapped))
    assert (log["status"], log["refused"], log["error"][:22]) == ("failed", True, "Row 2, column 'click',")
    refusal(api("POST", f"/logs/{log['id']}/evaluations", {}), 409)

    assert api("POST", f"/logs/{log['id']}/correct", {"mapping": COLUMNS}).json()["status"] == "queued"
    assert worked(StoredLog.objects.get()).n_decisions == 40
    refusal(api("POST", f"/logs/{log['id']}/correct", {"mapping": COLUMNS}), 409)


def test_served_decisions_are_imported_for_a_policy_and_days(api):
    client = ServeCaller("analyst")
    for policy in ("egreedy-v1", "random"):
        client.post(f"/policies/{policy}/score", score_body())
        client.post(f"/policies/{policy}/reward", {"user_id": "ada", "tip_id": "t1", "reward": 1.0})
    asked = {"policy": "random", "first_day": "2020-01-01"}
    log = finished(api, StoredLog, api("POST", "/logs/from-serving", asked))
    assert (log["name"], log["contents"]["n_decisions"]) == ("Serving log of random", 1)
    assert "Every propensity" in refusal(api("POST", f"/logs/{log['id']}/evaluations", {}), 409)["detail"]
    for field, value in [("policy", "rnadom"), ("last_day", "2019-01-01"), ("last_day", "9999-12-31")]:
        assert list(refusal(api("POST", "/logs/from-serving", asked | {field: value}), 422)["fields"]) == [
            field
        ]


def test_an_evaluation_gives_the_file_of_its_page_and_can_be_deleted_once_it_has_stopped(api, staff_client):
    log, other = imported(), evaluated()
    for body in ({"policy": "linucb-v1"}, {"policy": "nobody"}, {"column": "click"}, {"actions": 0}):
        assert list(refusal(api("POST", f"/logs/{log.pk}/evaluations", body), 422)["fields"]) == list(body)
    started = api("POST", f"/logs/{log.pk}/evaluations", {"actions": 2}, idempotency_key="k")
    path = f"/log-evaluations/{started.json()['id']}"
    for method, refused in ("GET", f"{path}/result"), ("DELETE", path), ("DELETE", f"/logs/{log.pk}"):
        refusal(api(method, refused), 409)
    state, result = finished(api, LogEvaluation, started), api.get(f"{path}/result")

    assert result["estimates"]["ips"]["value"] == pytest.approx(0.5)
    assert result == json.loads(staff_client.get(f"{state['url']}result.json").getvalue())
    assert api("POST", f"/logs/{log.pk}/evaluations", {"actions": 2}, idempotency_key="k").json() == state
    assert api.every_item(f"/log-evaluations?log={log.pk}") == [state]
    assert api("DELETE", path).status_code == 204
    assert state["sentence"] in LogEntry.objects.latest("pk").change_message
    assert list(LogEvaluation.objects.all()) == [other]
    assert api("DELETE", f"/logs/{log.pk}").status_code == 204
    refusal(api("GET", f"/logs/{log.pk}"), 404)


def test_a_fit_adds_a_scenario_that_outlives_it(api):
    path = f"/logs/{fittable().pk}/fits"
    refusal(api("POST", f"/logs/{imported().pk}/fits", {"name": "ours"}), 409)
    assert list(refusal(api("POST", path, {"name": "default"}), 422)["fields"]) == ["name"]
    fit = finished(api, ScenarioFit, api("POST", path, {"name": "our  users"}, idempotency_key="k"))

    assert fit["scenario"] == "our users"
    assert api("POST", path, {"name": "our  users"}, idempotency_key="k").json() == fit
    assert api.get(f"/fits/{fit['id']}/result") == ScenarioFit.objects.get().stored_check
    assert api("DELETE", f"/fits/{fit['id']}").status_code == 204
    assert (api.every_item("/fits"), api.get("/scenarios/our users")["name"]) == ([], "our users")


def test_the_pages_delete_an_evaluation_and_a_fit_but_not_while_it_runs(staff_client):
    evaluation, fit = evaluated(), queued_fit()
    for each in evaluation, fit:
        assert (
            f"{each.get_absolute_url()}delete/" in staff_client.get(each.get_absolute_url()).content.decode()
        )
    assert (
        staff_client.post(f"{evaluation.get_absolute_url()}delete/").url == evaluation.log.get_absolute_url()
    )
    assert "Cancel it first" in words(staff_client.post(f"{fit.get_absolute_url()}delete/", follow=True))
    staff_client.post(f"/jobs/{fit.pk}/cancel/")
    staff_client.post(f"{fit.get_absolute_url()}delete/")
    assert (LogEvaluation.objects.count(), ScenarioFit.objects.count(), StoredLog.objects.count()) == (
        0,
        0,
        2,
    )
