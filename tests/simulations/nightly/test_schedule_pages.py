import pytest
from django.contrib.admin.models import LogEntry
from django.urls import reverse

from oo_admin.alerts.delivery import deliver_due
from oo_admin.alerts.services import add_recipient, raise_alert
from simulations.nightly.models import Night, Schedule
from simulations.nightly.scheduler import advance_nights
from simulations.runs.models import Run
from tests.harness.pages import words
from tests.harness.schedules import SMALL, finish_runs, small_schedule

pytestmark = pytest.mark.django_db

FORM = SMALL | {
    "name": "Mornings",
    "cron": "6:30",
    "time_zone": "europe/berlin",
    "scenario": "default",
    "tasks_per_round": 8,
    "min_effect": 0.01,
    "nights_to_recommend": 5,
}


def test_a_time_of_day_is_saved_as_cron_and_audited(staff_client):
    staff_client.post(reverse("nightly:new"), FORM)
    schedule = Schedule.objects.get(name="Mornings")
    assert (schedule.cron, schedule.time_zone) == ("30 6 * * *", "Europe/Berlin")
    assert f"{schedule.next_slot.astimezone(schedule.zone):%H:%M}" == "06:30"
    assert LogEntry.objects.filter(object_repr="Mornings").count() == 1


@pytest.mark.parametrize(
    ("field", "value", "problem"),
    [
        ("cron", "25:00", "five cron fields"),
        ("cron", "* * * * * *", "five cron fields"),
        ("cron", "61 2 * * *", "Bad minute"),
        ("cron", "*/0 2 * * *", "Bad minute"),
        ("cron", "0 2 30 2 *", "Bad day-of-month"),
        ("cron", "0 2 */31 2 1#5", "never fires"),
        ("cron", "0 2 * * \0", "Null characters"),
        ("time_zone", "Mars/Olympus", "no such time zone"),
        ("time_zone", "Europe", "no such time zone"),
        ("n_users", 10**30, "from 1 to 1,000,000"),
        ("name", "small", "Another schedule"),
        ("ping_url", "ftp://localhost/", "http"),
    ],
)
def test_bad_input_is_refused_beside_its_field(staff_client, field, value, problem):
    small_schedule()
    before = Schedule.objects.count()
    response = staff_client.post(reverse("nightly:new"), FORM | {field: value})
    assert problem in response.context["form"].errors[field][0]
    assert Schedule.objects.count() == before


def test_the_preview_lists_the_next_firings_in_the_zone(staff_client):
    page = staff_client.get(reverse("nightly:preview"), {"cron": "15 6 * * mon", "time_zone": "Asia/Tokyo"})
    assert page.text.count("<li>Mon ") == page.text.count("06:15 JST") == 5


def test_run_now_starts_one_night_however_often_it_is_clicked(staff_client):
    url = reverse("nightly:run_now", args=[small_schedule().pk])
    first = staff_client.post(url, {"once": "a"})
    assert staff_client.post(url, {"once": "b"}).url == first.url
    finish_runs(Night.objects.get())
    assert staff_client.post(url, {"once": "a"}).url == first.url
    assert Night.objects.get().manual


def test_the_home_page_tells_of_last_night_and_not_of_its_fixed_seed_run(staff_client):
    staff_client.post(reverse("nightly:run_now", args=[small_schedule().pk]))
    finish_runs(Night.objects.get())
    advance_nights()
    home = words(staff_client.get("/"))
    assert Night.objects.get().findings["headline"] in home
    assert "Night: small" in home
    assert "Fixed seed: small" not in home


def test_the_home_page_lists_the_run_of_the_latest_night_only(staff_client):
    for name in ("earlier", "later"):
        staff_client.post(reverse("nightly:run_now", args=[small_schedule(name).pk]))
        finish_runs(Night.objects.get(schedule__name=name))
    home = words(staff_client.get("/"))
    assert ("Night: earlier" in home, "Night: later" in home) == (False, True)


def test_a_schedule_is_deleted_only_when_idle_and_its_runs_stay(staff_client):
    pk = small_schedule().pk
    staff_client.post(reverse("nightly:run_now", args=[pk]))
    staff_client.post(reverse("nightly:delete", args=[pk]))
    finish_runs(Night.objects.get())
    staff_client.post(reverse("nightly:delete", args=[pk]))
    assert (Night.objects.count(), Run.objects.count()) == (0, 2)


@pytest.mark.parametrize("fires", [True, False])
def test_the_list_warns_when_no_schedule_is_fired(staff_client, settings, fires):
    settings.OO_FIRE_SCHEDULES = fires
    assert ("No night starts by itself" in staff_client.get(reverse("nightly:list")).text) != fires


def test_the_list_says_when_alerts_reach_nobody(staff_client, settings):
    settings.OO_EMAIL_URL = ""
    small_schedule()
    assert "Nobody is told" in staff_client.get(reverse("nightly:list")).text
    add_recipient("on-call@example.com", None)
    raise_alert("key", "failed", "It failed", "", "/")
    deliver_due()
    page = staff_client.get(reverse("nightly:list")).text
    assert ("Nobody is told" in page, "1 delivery of an alert has failed" in page) == (False, True)
