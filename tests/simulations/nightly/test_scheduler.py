from datetime import timedelta

import pytest
from django.utils import timezone

from oo_admin.alerts.models import Alert
from oo_admin.health.check import Unhealthy
from oo_admin.jobs.models import Job, Step
from oo_admin.jobs.services import cancel_job, retry_job
from simulations.nightly import health
from simulations.nightly.models import Night, Schedule
from simulations.nightly.nights import retry_night
from simulations.nightly.scheduler import MAX_MISSED, advance_nights, fire
from simulations.nightly.services import save_schedule
from simulations.runs.deletion import delete_run
from simulations.runs.models import Run
from tests.harness.runs import do_steps
from tests.harness.schedules import finish_runs, small_schedule, utc

pytestmark = pytest.mark.django_db

SLOT = utc("2026-01-10 02:00")
DAY = timedelta(days=1)


@pytest.fixture
def schedule(settings):
    """Only `fire` starts its nights, at the time that a test gives."""
    settings.OO_FIRE_SCHEDULES = False
    return small_schedule(next_slot=SLOT)


def statuses():
    return list(Night.objects.order_by("slot").values_list("status", flat=True))


def started(schedule):
    fire(schedule, SLOT)
    return Night.objects.get()


def test_a_schedule_counts_from_when_the_scheduler_first_sees_it():
    schedule = small_schedule()
    advance_nights()
    schedule.refresh_from_db()
    assert timezone.now() < schedule.next_slot <= timezone.now() + DAY
    assert statuses() == []
    assert health.nightly() == "No night is overdue."


def test_two_schedulers_that_saw_the_same_due_slot_start_one_night(schedule):
    other = Schedule.objects.get(pk=schedule.pk)
    fire(schedule, SLOT)
    fire(other, SLOT)
    assert (statuses(), Run.objects.count(), other.next_slot) == (["running"], 2, SLOT + DAY)


def test_after_downtime_the_latest_slot_runs_and_the_rest_are_missed_with_one_alert(schedule):
    fire(schedule, SLOT + 3.5 * DAY)
    advance_nights()
    assert statuses() == ["missed", "missed", "missed", "running"]
    assert "3 nights were missed" in Alert.objects.get().body


def test_every_missed_night_says_that_it_is_safe_to_run(schedule, staff_client):
    fire(schedule, SLOT + 2.5 * DAY)
    assert "safe to run again" in staff_client.get(Night.objects.get(slot=SLOT).get_absolute_url()).text


def test_a_year_of_minutes_leaves_a_bounded_record(schedule):
    fire(small_schedule(cron="* * * * *"), SLOT + 365 * DAY)
    assert statuses() == ["missed"] * MAX_MISSED + ["running"]
    assert Night.objects.get(status="running").slot == SLOT + 365 * DAY


def test_a_slow_night_holds_the_next_until_it_ends(schedule):
    slow = started(schedule)
    fire(schedule, SLOT + DAY)
    assert statuses() == ["running"]
    finish_runs(slow)
    advance_nights()
    fire(schedule, SLOT + 1.1 * DAY)
    assert statuses() == ["ok", "running"]


@pytest.mark.parametrize(
    "edits", [[{"paused": True}, {"paused": False}], [{"cron": "0 3 * * *"}], [{"time_zone": "Asia/Tokyo"}]]
)
def test_time_spent_paused_or_before_an_edit_is_not_missed(schedule, edits):
    with pytest.raises(Unhealthy, match="1 schedule has a night that is overdue"):
        health.nightly()
    for edit in edits:
        save_schedule(schedule, edit, None)
        fire(schedule, timezone.now())
        assert health.nightly() == "No night is overdue."
    assert statuses() == []


@pytest.mark.parametrize(
    "retry", [lambda night: retry_night(night, None), lambda night: retry_job(night.run.job, None)]
)
def test_a_retried_night_keeps_its_shards_and_is_closed_anew(schedule, retry):
    night = started(schedule)
    do_steps(night.run, 1)
    shard = night.run.shards.get()
    cancel_job(night.run.job, None)
    finish_runs(night)
    advance_nights()
    assert statuses() == ["failed"]
    assert retry(night)
    finish_runs(night)
    advance_nights()
    assert statuses() == ["ok"]
    assert Night.objects.get().run.shards.get(index=0) == shard


def test_a_night_that_cannot_start_fails_with_the_cause_and_runs_once_that_is_mended(schedule, staff_client):
    night = started(small_schedule(scenario="gone"))
    advance_nights()
    assert (statuses(), Run.objects.count()) == (["failed"], 0)
    assert "no scenario named 'gone'" in Alert.objects.get().body
    page = staff_client.get(night.get_absolute_url()).text
    assert ("Edit the schedule" in page, "Failed: " in page) == (True, False)
    small_schedule(scenario="default")
    retry_night(night, None)
    finish_runs(night)
    advance_nights()
    assert statuses() == ["ok"]


def test_a_night_outlasts_its_runs(schedule):
    night = started(schedule)
    finish_runs(night)
    advance_nights()
    for run in night.runs:
        delete_run(run, None)
    night = Night.objects.get()
    assert (night.status, night.runs) == ("ok", [])
    assert night.findings["readings"]


def test_a_night_whose_results_cannot_be_read_fails_and_can_be_run_again(schedule, monkeypatch):
    def unreadable(run):
        raise ValueError("Not an array.")

    night = started(schedule)
    finish_runs(night)
    with monkeypatch.context() as patch:
        patch.setattr("simulations.nightly.assessment.tally_of", unreadable)
        advance_nights()
    assert statuses() == ["failed"]
    assert "could not be assessed (ValueError)" in Alert.objects.get().body
    retry_night(night, None)
    finish_runs(night)
    advance_nights()
    assert statuses() == ["ok"]


def test_a_stalled_night_is_overdue_alerts_once_and_again_when_it_finishes(schedule, staff_client):
    night = started(schedule)
    small_schedule(next_slot=timezone.now() + DAY)
    long_ago = timezone.now() - timedelta(minutes=20)
    Step.objects.update(available_at=long_ago)
    do_steps(night.run, 1)
    advance_nights()
    assert (health.nightly(), Alert.objects.count()) == ("No night is overdue.", 0)

    Step.objects.update(available_at=long_ago)
    Job.objects.update(last_claimed_at=long_ago)
    advance_nights()
    advance_nights()
    assert Alert.objects.get().subject == "small: the night of 2026-01-10 02:00 UTC has stalled"
    with pytest.raises(Unhealthy, match="overdue"):
        health.nightly()
    for url in ("/", "/nightly/", schedule.get_absolute_url(), night.get_absolute_url()):
        assert "has stalled" in staff_client.get(url).text

    finish_runs(night)
    advance_nights()
    assert list(Alert.objects.order_by("pk").values_list("kind", flat=True)) == ["stalled", "recovery"]
    assert health.nightly() == "No night is overdue."


def test_a_schedules_own_page_says_that_a_night_has_not_started(schedule, staff_client):
    assert "has not started" in staff_client.get(schedule.get_absolute_url()).text
