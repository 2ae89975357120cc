import pytest
from django.contrib.admin.models import LogEntry
from django.urls import reverse

from oo_admin.jobs.services import cancel_job
from policies.services import set_archived
from simulations.nightly.models import Night, Schedule
from simulations.nightly.scheduler import advance_nights
from tests.harness.api import Caller, changed, made, refusal
from tests.harness.pages import words
from tests.harness.policies import registered
from tests.harness.schedules import SMALL, finish_runs, small_schedule
from tests.harness.trainings import serve_as_logged

pytestmark = pytest.mark.django_db

BODY = SMALL | {"name": "Mornings", "cron": "6:30", "time_zone": "europe/berlin"}
PING = "http://127.0.0.1/s3cr3t"


@pytest.fixture
def maintainer():
    return Caller("maintainer")


def test_a_schedule_is_saved_and_audited_as_by_the_form(maintainer, staff_client):
    state = made(maintainer, "/schedules", BODY | {"ping_url": PING})
    assert (state["cron"], state["time_zone"], state["ping_host"]) == (
        "30 6 * * *",
        "Europe/Berlin",
        "127.0.0.1",
    )
    assert "s3cr3t" not in str(state)
    assert maintainer("DELETE", f"/schedules/{state['id']}").status_code == 204

    rest = {"scenario": "default", "tasks_per_round": 8, "min_effect": 0.01, "nights_to_recommend": 5}
    staff_client.post(reverse("nightly:new"), BODY | rest | {"ping_url": PING})
    by_api, _, by_form = LogEntry.objects.filter(object_repr="Mornings").order_by("pk")
    assert by_api.change_message == by_form.change_message


def test_a_change_keeps_what_it_leaves_out(maintainer):
    schedule = small_schedule(ping_url=PING)
    path = f"/schedules/{schedule.pk}"
    before = maintainer.get(path)
    assert changed(maintainer, "PATCH", path, {"n_users": 9}) == before | {"n_users": 9}
    schedule.refresh_from_db()
    assert schedule.ping_url == PING
    assert changed(maintainer, "PATCH", path, {"ping_url": ""})["ping_host"] is None


@pytest.mark.parametrize(
    "change",
    [
        {"cron": "25:00"},
        {"time_zone": "Mars/Olympus"},
        {"name": "small"},
        {"name": " "},
        {"n_users": 10**30},
        {"challengers": ["nobody"]},
        {"tuned": ["oracle"]},
        {"retrained": "random"},
        {"scenario": "nowhere"},
        {"ping_url": "ftp://localhost/"},
        {"ping_url": PING * 50},
        {"paused": True},
    ],
)
def test_bad_input_is_named_and_saves_nothing(maintainer, change):
    small_schedule()
    ours, before = small_schedule("ours"), list(Schedule.objects.values())
    for method, path in (("POST", "/schedules"), ("PATCH", f"/schedules/{ours.pk}")):
        assert refusal(maintainer(method, path, BODY | change), 422)["fields"].keys() == change.keys()
    assert list(Schedule.objects.values()) == before


def test_a_schedule_that_can_no_longer_run_can_still_be_paused(maintainer):
    path = f"/schedules/{small_schedule(challengers=[registered().name]).pk}"
    set_archived(registered(), True, None)
    assert "challengers" in refusal(maintainer("PATCH", path, {"n_users": 9}), 422)["fields"]
    assert changed(maintainer, "POST", f"{path}/pause")["next_slot"] is None
    assert changed(maintainer, "POST", f"{path}/resume")["next_slot"]


def test_a_night_is_run_retried_and_read(maintainer, staff_client):
    schedule = small_schedule()
    state = made(maintainer, f"/schedules/{schedule.pk}/nights", "")
    night, path = Night.objects.get(), f"/nights/{state['id']}"
    refusal(maintainer("POST", f"/schedules/{schedule.pk}/nights"), 409)
    refusal(maintainer("DELETE", f"/schedules/{schedule.pk}"), 409)
    refusal(maintainer("POST", f"{path}/retry"), 409)

    for field in ("run_id", "canary_id"):
        changed(maintainer, "POST", f"/runs/{state[field]}/cancel")
    advance_nights()
    assert maintainer.get("/nights?status=failed")["count"] == 1
    assert changed(maintainer, "POST", f"{path}/retry")["attempt"] == 2
    finish_runs(Night.objects.get())
    advance_nights()

    [state] = maintainer.every_item(f"/nights?schedule_id={schedule.pk}&status=ok")
    assert [each["name"] for each in state["findings"]["readings"]] == ["egreedy-v1", "linucb-v2"]
    assert state["headline"] in words(staff_client.get(night.get_absolute_url()))
    assert maintainer.get(f"/schedules/{schedule.pk}")["last_night_id"] == night.pk
    assert maintainer.every_item(f"/nights?schedule_id={schedule.pk + 1}") == []


def test_a_night_outlives_its_tuning_and_its_training(maintainer, staff_client):
    serve_as_logged(n_users=1, n_rounds=1)
    schedule = small_schedule(tuned=["random"], retrained="fresh")
    state = made(maintainer, f"/schedules/{schedule.pk}/nights", "")
    night = Night.objects.get()
    for work in (night.tunings.get(), night.training):
        cancel_job(work.job, None)
    for path in (f"/tunings/{state['tuning_ids'][0]}", f"/trainings/{state['training_id']}"):
        assert maintainer("DELETE", path).status_code == 204

    finish_runs(night)
    advance_nights()
    state = maintainer.get(f"/nights/{night.pk}")
    assert (state["status"], state["tuning_ids"], state["training_id"]) == ("ok", [], None)
    assert staff_client.get(night.get_absolute_url()).status_code == 200
