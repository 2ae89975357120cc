from datetime import timedelta
from functools import partial
from types import SimpleNamespace

import pytest
from django.db.models import F, Sum
from django.utils import timezone

from oo_admin import clock
from policies.serving import history
from policies.serving.models import Decision, Delivery, History, Trial
from policies.serving.user_stats import stats
from simulations.live.models import DailySums
from simulations.live.sums import count_some
from simulations.logs.from_serving import serving_log
from simulations.privacy import retention
from simulations.trials.monitor import watch_trials
from simulations.trials.selectors import result_of
from simulations.trials.services import stop_trial
from tests.harness import trials
from tests.harness.erasure import tables_with
from tests.policies.serving.support import activate
from tests.simulations.privacy.test_erasure import MARK, play

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _thirty_days(settings, monkeypatch):
    settings.OO_DECISION_RETENTION_DAYS = 30
    for name, value in {"AT_ONCE": 2, "TURN_SECONDS": 60, "_batches": iter(())}.items():
        monkeypatch.setattr(retention, name, value)


def age(days):
    for model, columns in (
        (Decision, ["created_at", "rewarded_at"]),
        (History, ["updated_at"]),
        (Trial, ["ended_at"]),
    ):
        model.objects.update(**{column: F(column) - timedelta(days=days) for column in columns})


def left():
    retention.drop_expired()
    return sorted(Decision.objects.values_list("user_id", flat=True))


def test_only_what_is_old_and_needed_by_nothing_goes(settings, staff_client):
    for user in ("old", "undelivered", "just rewarded", "old", "old"):
        play(user)
    count_some()
    play("not in the sums")
    age(2)
    play("young")
    age(29)
    Decision.objects.filter(user_id="young").update(counted_by_day=2)
    Decision.objects.filter(user_id="undelivered").update(delivery=Delivery.WAITING)
    Decision.objects.filter(user_id="just rewarded").update(rewarded_at=timezone.now())
    assert "dropped after 30 days" in staff_client.get("/status/").text
    settings.OO_DECISION_RETENTION_DAYS = 0
    assert len(left()) == 7
    settings.OO_DECISION_RETENTION_DAYS = 30
    assert left() == ["just rewarded", "not in the sums", "undelivered", "young"]
    assert DailySums.objects.aggregate(n=Sum("tips"))["n"] == 5


def test_a_clock_that_jumps_ahead_drops_nothing_for_a_day(monkeypatch):
    clocks = {"time": 2e9, "monotonic": 5.0}
    monkeypatch.setattr(
        clock, "time", SimpleNamespace(**{name: partial(clocks.get, name) for name in clocks})
    )
    monkeypatch.setattr(retention, "_watch", clock.JumpWatch())
    play("ada")
    count_some()
    age(365)
    clocks["time"] += 365 * 86_400
    for hours, expected in ((0, ["ada"]), (23, ["ada"]), (2, [])):
        for name in clocks:
            clocks[name] += hours * 3600
        assert left() == expected


def test_short_turns_get_past_rows_that_must_stay(monkeypatch):
    monkeypatch.setattr(retention, "TURN_SECONDS", -1)
    for user in ["held"] * 7 + ["old"]:
        play(user)
    count_some()
    age(31)
    # With one time for all, a window ends among equals.
    Decision.objects.update(created_at=timezone.now() - timedelta(days=31))
    Decision.objects.filter(user_id="held").update(delivery=Delivery.WAITING)
    turns = [left() for _ in range(10)]
    assert (len(turns[0]), turns[-1]) == (8, ["held"] * 7)


def test_a_trial_keeps_its_decisions_while_it_runs_and_its_verdict_afterwards(admin_user):
    trial = trials.started()
    trials.log([trials.tip(trial, f"{MARK}{n}", 1.0) for n in range(5)])
    count_some()
    age(31)
    assert len(left()) == 5
    stop_trial(trial, admin_user)
    Decision.objects.bulk_create([trials.tip(trial, f"{MARK} unread", 1.0)])
    count_some()
    age(31)
    assert left() == [f"{MARK} unread"]
    watch_trials()
    result = result_of(trial)
    assert left() == []
    assert tables_with(MARK) == set()
    assert (result_of(trial), result.tips) == (result, 6)


def test_a_policy_keeps_what_it_learned_and_a_new_one_learns_what_is_left(monkeypatch):
    monkeypatch.setattr(history, "MAX_CATCH_UP", 2)
    for _ in range(3):
        play("ada")
    count_some()
    age(31)
    play("ada"), play("bob")
    assert left() == ["ada", "bob"]
    assert stats("active", "ada").pulls == 4
    assert list(serving_log().earlier_rewards) == [3, 0]
    activate("linucb-v1")
    assert stats("active", "ada").pulls == 1


def test_a_history_that_begins_again_is_learned_from_its_start():
    play("ada"), play("ada")
    count_some()
    age(31)
    assert left() == []
    assert not History.objects.exists()
    activate("linucb-v1")
    play("ada")
    activate("egreedy-v1")
    play("ada")
    assert stats("active", "ada").pulls == 4
    assert list(serving_log().earlier_rewards) == [0, 3]
