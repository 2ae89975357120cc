from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from django.db import connection
from django.db.models import Sum

from policies.models import PolicyVersion
from policies.serving.models import Decision
from policies.serving.rewards import reward
from policies.serving.wire import RewardRequest
from simulations.live import sums
from simulations.live.models import DailySums
from simulations.live.report import live_report
from simulations.live.sums import count_for_a_turn, count_some
from tests.harness.live import log
from tests.harness.serving import reward_body

pytestmark = pytest.mark.django_db


def totals():
    return tuple(DailySums.objects.aggregate(Sum("tips"), Sum("answered"), Sum("reward_sum")).values())


def test_a_late_reward_counts_once_on_the_day_of_its_tip():
    late, _ = log(2, days_ago=3)
    count_for_a_turn()
    assert totals() == (2, 0, 0)
    reward("active", RewardRequest(**reward_body(decision_id=late.pk, reward=0.5)))
    count_for_a_turn()
    count_for_a_turn()
    assert totals() == (2, 1, 0.5)
    assert DailySums.objects.get().day == late.created_at.date()


def test_each_kind_of_traffic_has_its_own_figures():
    failed = PolicyVersion.objects.get(name="random")
    log(2, reward=1, action="done")
    log(reward=-1, action="dismiss")
    log(reward=0.6)
    log(fallback_for=failed)
    log(reward=9, scored=False)
    log(7, simulated=True, reward=-1)
    log(11, via_active=False)
    log(13, via_active=False, simulated=True)
    count_for_a_turn()

    active, other = sorted(live_report().policies, key=lambda each: each.policy)
    assert active.model_dump() == pytest.approx(
        {
            "policy": "egreedy-v1", "tips": 5, "answered": 4, "unanswered_share": 0.2, "reward_per_tip": 0.32,
            "reward_per_answered_tip": 0.4, "done_share": 2 / 3, "snoozed_share": 0, "dismissed_share": 1 / 3,
            "fallbacks": 0, "rewards_without_tip": 1,
        }
    )  # fmt: skip
    assert (other.policy, other.tips, other.fallbacks, other.reward_per_tip) == ("random", 0, 1, None)
    views = [{"simulated": True}, {"by_name": True}, {"simulated": True, "by_name": True}]
    assert [live_report(**view).total.tips for view in views] == [7, 11, 13]


def test_a_backlog_is_admitted_and_worked_off_from_the_newest(monkeypatch):
    monkeypatch.setattr(sums, "AT_ONCE", 3)
    monkeypatch.setattr(sums, "TURN_SECONDS", 0)
    log(4, days_ago=9)
    log(3, reward=1)
    assert not count_for_a_turn()
    assert totals() == (3, 3, 3)
    assert "incomplete" in live_report().caveats[0]
    assert [count_for_a_turn(), count_for_a_turn()] == [False, True]
    assert totals() == (7, 3, 3)
    assert not live_report().counting


def test_a_failure_halfway_counts_nothing(monkeypatch):
    log(2, reward=1)
    store = sums._Additions.store
    with monkeypatch.context() as patch:
        patch.setattr(sums._Additions, "store", lambda additions: store(additions) or 1 / 0)
        with pytest.raises(ZeroDivisionError):
            count_some()
    count_some()
    assert totals() == (2, 2, 2)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It counts the steps of SQLite's virtual machine.")
def test_sqlite_does_not_read_what_is_counted_already():
    def steps():
        log()
        taken = []
        connection.connection.set_progress_handler(lambda: taken.append(1), 1)
        count_for_a_turn()
        count_for_a_turn()
        connection.connection.set_progress_handler(None, 1)
        return len(taken)

    before = steps()
    log(500, counted_by_day=1)
    log(500, counted_by_day=2, reward=1)
    assert steps() < before + 500


@pytest.mark.django_db(transaction=True)
def test_two_schedulers_and_arriving_rewards_count_everything_once(monkeypatch):
    monkeypatch.setattr(sums, "AT_ONCE", 7)
    decisions, rewarded = log(60), Event()

    def count():
        while not rewarded.wait(0.002):
            count_some()
        connection.close()

    with ThreadPoolExecutor() as pool:
        schedulers = [pool.submit(count) for _ in range(2)]
        try:
            for each in reversed(decisions):
                reward("active", RewardRequest(**reward_body(decision_id=each.pk, reward=0.5)))
        finally:
            rewarded.set()
    for scheduler in schedulers:
        scheduler.result()
    while count_some():
        pass
    assert totals() == (60, 60, 30)
    assert not Decision.objects.exclude(counted_by_day=2).exists()
