from datetime import timedelta

import pytest
from django.utils import timezone

from oo_admin.alerts.models import Alert
from simulations.live import sums
from simulations.live.chore import keep_watch
from tests.harness.access import staff_member
from tests.harness.api import Caller, refusal
from tests.harness.live import log

pytestmark = pytest.mark.django_db


def alerts():
    keep_watch()
    keep_watch()
    return list(Alert.objects.order_by("pk").values_list("kind", flat=True))


def test_each_silence_and_each_recovery_is_announced_once(monkeypatch):
    api = Caller("maintainer")
    log(reward=1, days_ago=1)
    assert alerts() == []
    assert api("PUT", "/live/alert", {"minutes": 60}).json()["minutes"] == 60
    assert alerts() == ["rewards stopped"]

    log()
    log(reward=1, simulated=True)
    log(reward=1, via_active=False)
    assert alerts() == ["rewards stopped"]
    assert api.get("/live/alert")["silent_since"]

    log(reward=1, days_ago=2, rewarded_at=timezone.now())
    assert alerts() == ["rewards stopped", "rewards resumed"]
    later = timezone.now() + timedelta(minutes=61)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert alerts() == ["rewards stopped", "rewards resumed", "rewards stopped"]


def test_a_reward_timed_by_a_clock_that_ran_ahead_neither_fakes_nor_hides_a_silence(monkeypatch):
    now = timezone.now()
    log(reward=1, days_ago=1)
    log(reward=1, rewarded_at=now + timedelta(hours=9))
    Caller("maintainer")("PUT", "/live/alert", {"minutes": 60})
    assert alerts() == []
    monkeypatch.setattr(timezone, "now", lambda: now + timedelta(hours=2))
    assert alerts() == ["rewards stopped"]


def test_sums_that_lag_are_no_silence(monkeypatch):
    monkeypatch.setattr(sums, "AT_ONCE", 2)
    monkeypatch.setattr(sums, "TURN_SECONDS", 0)
    Caller("maintainer")("PUT", "/live/alert", {"minutes": 60})
    log(reward=1, days_ago=2, rewarded_at=timezone.now())
    log(2, reward=1, days_ago=1)
    assert alerts() == []


def test_the_form_turns_it_on_and_off_and_bad_minutes_are_refused(client):
    api = Caller("maintainer", "script")
    client.force_login(staff_member("maintainer"))
    assert "Must be from 1 to" in client.post("/live/alert/", {"minutes": 0}).text
    for bad in ({}, {"minutes": 10**30}, {"minutes": True}):
        assert list(refusal(api("PUT", "/live/alert", bad), 422)["fields"]) == ["minutes"]
    client.post("/live/alert/", {"minutes": 5})
    assert api.get("/live/alert")["minutes"] == 5
    assert alerts() == []  # No reward has ever come, but the five minutes have only begun.
    client.post("/live/alert/", {"off": ""})
    assert api.get("/live/alert")["minutes"] is None
