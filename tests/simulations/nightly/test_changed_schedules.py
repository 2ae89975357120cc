"""Schedules whose settings, policies or clock change under them."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from oo_admin.health.check import Unhealthy
from oo_admin.jobs.services import cancel_job
from policies.algorithms.catalog import BUILT_IN
from policies.selectors import active_version
from policies.services import register
from simulations.nightly import health
from simulations.nightly.models import Night, Schedule
from simulations.nightly.nights import retry_night, run_now
from simulations.nightly.scheduler import advance_nights, fire
from simulations.nightly.selectors import upcoming_slot
from tests.harness.pages import opened, words
from tests.harness.schedules import finish_runs, small_schedule

pytestmark = pytest.mark.django_db


def test_nights_go_on_once_a_clock_that_ran_ahead_is_put_back():
    now = timezone.now()
    tonight = upcoming_slot(small_schedule(), now)
    schedule = small_schedule(next_slot=tonight)
    fire(schedule, now + timedelta(days=30))
    finish_runs(Night.objects.exclude(run=None).get())
    with pytest.raises(Unhealthy, match="clock"):
        health.nightly()
    advance_nights()
    assert health.nightly() == "No night is overdue."
    assert not Night.objects.filter(status="missed").exists()
    fire(schedule, tonight)
    assert Night.objects.get(slot=tonight).run


@pytest.mark.parametrize("n_users", [6, 9])
def test_a_retry_keeps_its_runs_only_if_the_schedule_is_as_it_was(admin_user, n_users):
    night = run_now(small_schedule(), admin_user)
    first = night.run
    for run in night.runs:
        cancel_job(run.job, None)
    advance_nights()
    small_schedule(n_users=n_users)
    retry_night(night, None)
    assert (night.run.n_users, night.run == first) == (n_users, n_users == 6)


def test_a_night_without_a_challenger_is_not_green_and_has_one_named_zone(staff_client, admin_user):
    schedule = small_schedule(challengers=[active_version().name], time_zone="Asia/Tokyo")
    night = run_now(schedule, admin_user)
    finish_runs(night)
    advance_nights()
    page = staff_client.get(schedule.get_absolute_url())
    assert "This schedule compares nothing" in words(page)
    assert f'{night}: Nothing compared"' in page.text
    time = f"{night.slot + timedelta(hours=9):%Y-%m-%d %H:%M} JST"
    assert f"Nothing compared Last night, {time}" in words(page)
    assert night.run.name.endswith(time)


def test_archiving_the_only_challenger_is_warned_of_before_and_after(staff_client):
    version = register(BUILT_IN["linucb-v2"].model_copy(update={"name": "ours-v1"}), None)
    small_schedule(challengers=[version.name])
    assert "would leave those nights nothing" in words(staff_client.get(version.get_absolute_url()))
    archived = staff_client.post(reverse("policies:archive", args=[version.name]), follow=True)
    assert "schedule small, which has nothing to compare" in words(archived)


def test_saving_a_schedule_keeps_what_a_colleague_changed_meanwhile(staff_client):
    url = reverse("nightly:edit", args=[small_schedule().pk])
    page = staff_client.get(url)
    stale = {each.name: each.value() for each in page.context["form"]} | {"opened": opened(page)}
    small_schedule(n_users=50, challengers=["random", "linucb-v2"])
    assert "Someone else changed this" in words(staff_client.post(url, stale | {"n_users": 7}))
    staff_client.post(url, stale | {"n_rounds": 4})
    saved = Schedule.objects.get(name="small")
    assert (saved.n_users, saved.n_rounds, len(saved.challengers)) == (50, 4, 2)
