import pytest
from django.core.management import call_command

from oo_admin.alerts.models import Alert
from policies.selectors import version_named
from policies.services import register, set_archived
from simulations.nightly.models import Night, Schedule
from simulations.nightly.nights import start_runs
from simulations.nightly.scheduler import advance_nights, fire
from simulations.records.scenario import Scenario
from simulations.scenarios.services import create_scenario
from simulations.tuning.cycle.config import UserSet
from simulations.tuning.models import Tuning
from simulations.tuning.services import adopt
from tests.harness.pages import words
from tests.harness.schedules import small_schedule, utc
from tests.harness.tunings import urgent_scenario

pytestmark = pytest.mark.django_db


def run_night(day):
    call_command("nightly", "run", "--schedule=small", f"--date=2026-01-{day}")
    return Night.objects.latest("slot")


def test_a_night_stages_and_alerts_once_and_the_next_tunes_the_adopted_version(staff_client):
    create_scenario(Scenario.model_validate(urgent_scenario()), None)
    small_schedule(tuned=["random"], scenario="urgent", n_rounds=2)
    night = run_night(10)
    assert run_night(10) == night
    first = Tuning.objects.get()
    assert Alert.objects.get(kind="proposal").path == first.get_absolute_url()
    assert first.get_absolute_url() in staff_client.get(night.get_absolute_url()).text

    version = adopt(first, None)
    fire(small_schedule(tuned=["random"], next_slot=utc("2026-01-11 02:00")), utc("2026-01-11 02:00"))
    assert Tuning.objects.exclude(pk=first.pk).get().version == version


def test_no_two_nights_share_a_user_and_starting_one_again_adds_no_cycle():
    schedule = small_schedule(tuned=["random"], next_slot=utc("2026-01-10 02:00"))
    for day in (10, 11):
        night = schedule.nights.create(slot=utc(f"2026-01-{day} 02:00"))
        start_runs(night)
        start_runs(night)
    first, second = (
        {user for which in UserSet for user in tuning.config.users(which)} for tuning in Tuning.objects.all()
    )
    assert not first & second


def test_a_policy_that_cannot_be_tuned_is_named_and_the_night_goes_on(staff_client):
    mine = register(version_named("random").spec.model_copy(update={"name": "mine"}), None)
    small_schedule(tuned=["mine"])
    set_archived(mine, True, None)
    night = run_night(10)
    assert night.status == "ok"
    assert "mine cannot be tuned. It is archived" in words(staff_client.get(night.get_absolute_url()))


def test_a_failed_cycle_alerts_once_and_does_not_fail_its_night(monkeypatch, settings):
    settings.OO_FIRE_SCHEDULES = False
    monkeypatch.setattr("simulations.tuning.work.why_not_tunable", lambda policy: "Its plug-in has gone.")
    small_schedule(tuned=["random"])
    assert run_night(10).status == "ok"
    advance_nights()
    assert Alert.objects.get().subject == "Tuning random on default failed"


def test_the_schedules_form_refuses_a_cycle_that_would_be_too_large(staff_client):
    form = {
        "name": "tuner", "cron": "02:00", "time_zone": "UTC", "tuned": ["random"], "scenario": "default",
        "n_users": 5, "n_rounds": 200, "tasks_per_round": 100, "min_effect": 0.01, "nights_to_recommend": 5,
    }  # fmt: skip
    assert "random cannot be tuned" in words(staff_client.post("/nightly/new/", form))
    staff_client.post("/nightly/new/", form | {"tasks_per_round": 8})
    assert Schedule.objects.get(name="tuner").tuned == ["random"]
