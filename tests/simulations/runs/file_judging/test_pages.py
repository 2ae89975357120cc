import json

import pytest
from django.contrib.admin.models import LogEntry
from django.core.files.uploadedfile import SimpleUploadedFile

from oo_admin.jobs.execution import execute_here
from simulations.runs.deletion import obstacle_to_deleting
from simulations.runs.models import Run
from tests.harness.runs import finished_run


@pytest.fixture
def run(db):
    return finished_run(judge="file", n_users=2, n_rounds=2, wave_rounds=1)


def upload(client, run, responses, **fields):
    file = SimpleUploadedFile("responses.json", json.dumps(responses).encode("utf-16"))
    return client.post(f"/runs/{run.pk}/responses/", {"responses": file, **fields}, follow=True).text


def ids(client, run):
    return [request["id"] for request in client.get(f"/runs/{run.pk}/requests.json").json()]


def test_a_run_from_the_form_is_judged_wave_by_wave_in_one_shard(staff_client, admin_user):
    form = {"baseline": "linucb-v1", "scenario": "default", "tasks_per_round": 2, "seed": 1, "min_effect": 0}
    staff_client.post("/runs/new/", form | {"n_users": 300, "n_rounds": 2, "judge": "file", "wave_rounds": 1})
    run = Run.objects.get()
    for wave in (1, 2):
        execute_here(run.job)
        assert f"wave {wave} of 2" in staff_client.get(run.get_absolute_url()).text
        responses = dict.fromkeys(ids(staff_client, run), "done")
        assert f"Applied 300 responses to wave {wave}." in upload(staff_client, run, responses)
        assert "nothing changed" in upload(staff_client, run, responses)
        run.job.refresh_from_db()
    execute_here(run.job)
    assert run.stored_result.result.policies[0].total_reward == 600
    assert LogEntry.objects.filter(user=admin_user, change_message__startswith="Applied").count() == 2
    assert "no requests" in staff_client.get(f"/runs/{run.pk}/requests.json", follow=True).text


def test_a_refused_upload_lists_its_problems_as_text(staff_client, run):
    first, *others = ids(staff_client, run)
    page = upload(staff_client, run, {first: "<b>", "stray": "done"})
    for expected in ("Nothing was applied", "&lt;b&gt;", "stray", "Responses are missing"):
        assert expected in page
    assert ids(staff_client, run) == [first, *others]
    assert "This field is required" in staff_client.post(f"/runs/{run.pk}/responses/").text
    assert "recorded as failures: " in upload(staff_client, run, {first: "done"}, allow_missing="on")


def test_a_waiting_run_shows_as_such_without_polling_and_cannot_be_deleted(staff_client, run):
    for path in ("/", "/runs/?status=waiting", run.get_absolute_url()):
        page = staff_client.get(path).text
        assert str(run.pk) in page
        assert ">Waiting</span>" in page
        assert f"/jobs/{run.pk}/progress" not in page
    assert f"/jobs/{run.pk}/cancel" in page
    assert "Cancel it first" in obstacle_to_deleting(run)


def test_a_finished_run_with_a_missing_response_has_the_ordinary_pages(staff_client, run):
    for _ in range(2):
        upload(staff_client, run, dict.fromkeys(ids(staff_client, run)[1:], "done"), allow_missing="on")
        run.job.refresh_from_db()
        execute_here(run.job)
    assert "invalid" in staff_client.get(run.get_absolute_url()).text
    for path in ("what-if/", "users/", "users/u0/", "events/", "learning/", "report.html"):
        assert staff_client.get(f"/runs/{run.pk}/{path}").status_code == 200, path
