"""From the decision log to a verdict, a stop and an alert."""

from collections import defaultdict
from datetime import timedelta

import numpy as np
import pytest
from django.db import connection
from django.utils import timezone

from oo_admin.alerts.models import Alert
from policies.serving.models import Decision
from simulations.trials import ledger, monitor
from simulations.trials.monitor import watch_trials
from simulations.trials.selectors import result_of, tally_of
from simulations.trials.services import raise_share, stop_trial
from tests.harness.trials import is_tried, log, play, started, tip

pytestmark = pytest.mark.django_db

USERS = [f"u{number}" for number in range(200)]


def status(trial):
    trial.refresh_from_db()
    return trial.status


def per_user_means(decisions):
    rewards = defaultdict(list)
    for decision in decisions:
        rewards[decision.user_id].append(decision.reward or 0)
    return [np.mean(each) for each in rewards.values()]


def test_the_sums_equal_a_direct_count_through_batches_late_rewards_and_a_raise(monkeypatch, admin_user):
    monkeypatch.setattr(ledger, "BATCH", 170)
    trial, rng = started(share=0.2), np.random.default_rng(0)

    def traffic(users, mean):
        ids = rng.integers(users, size=600)
        return log([tip(trial, f"u{id}", rng.normal(mean) if rng.random() < 0.7 else None) for id in ids])

    early = {each.user_id: each.in_challenger_arm for each in traffic(250, mean=0)}
    raise_share(trial, 0.5, admin_user)
    traffic(500, mean=3)
    ledger.settle(trial, timezone.now() + timedelta(hours=1))
    Decision.objects.filter(reward=None, user_id__endswith="7").update(reward=2)
    watch_trials()
    while ledger.settle(trial, timezone.now() + timedelta(hours=1)):
        pass

    moved = {user for user, tried in early.items() if tried != is_tried(trial, user)}
    differences, weights = [], []
    for cohort in (Decision.objects.filter(user_id__in=early), Decision.objects.exclude(user_id__in=early)):
        kept = cohort.exclude(user_id__in=moved)
        old, new = (per_user_means(kept.filter(in_challenger_arm=arm)) for arm in (False, True))
        differences.append(np.mean(new) - np.mean(old))
        weights.append(1 / (1 / len(old) + 1 / len(new)))
    result, sums = result_of(trial), tally_of(trial).sums
    assert result.difference == pytest.approx(np.average(differences, weights=weights))
    assert (result.tips, sums.waiting, sums.moved, result.sizes.passed) == (1200, 0, len(moved), True)
    assert result.users == Decision.objects.values("user_id").distinct().count() - len(moved)
    assert result.late_rewards > 0
    total = sum(each.reward or 0 for each in Decision.objects.all())
    assert sums.control.reward + sums.challenger.reward == pytest.approx(total)


def test_answered_tips_wait_behind_one_that_may_yet_be_answered():
    trial = started()
    _, _, open_tip, _ = log(
        [tip(trial, "a", age=61), tip(trial, "b", 1), tip(trial, "c"), tip(trial, "d", 1)]
    )
    assert (result_of(trial).tips, tally_of(trial).sums.waiting) == (2, 2)

    Decision.objects.filter(pk=open_tip.pk).update(reward=-1, action="dismiss")
    watch_trials()
    sums = tally_of(trial).sums
    assert (sums.counted, sums.late, sums.control.dismissed + sums.challenger.dismissed) == (4, 0, 1)


@pytest.mark.parametrize("meanwhile", ["another count", "the reward"])
def test_a_tip_counts_once_whatever_happens_between_reading_and_writing(monkeypatch, meanwhile):
    trial, serve = started(), ledger._Batch.serve

    def interrupted(*arguments):
        monkeypatch.undo()
        Decision.objects.update(reward=1)
        if meanwhile == "another count":
            watch_trials()
        serve(*arguments)

    monkeypatch.setattr(ledger._Batch, "serve", interrupted)
    log([tip(trial, "a")])
    watch_trials()
    arm = tally_of(trial).sums.arm(is_tried(trial, "a"))
    assert (arm.served, arm.counted, arm.reward) == (1, 1, 1)


def test_the_chore_reads_the_log_by_its_index_alone():
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL rightly scans a table as small as a test's.")
    trial, queries = started(), []

    def note(execute, sql, parameters, *rest):
        queries.append((sql, parameters))
        return execute(sql, parameters, *rest)

    with connection.execute_wrapper(note):
        log([tip(trial, "a", 1)])
    reads = [each for each in queries if each[0].startswith("SELECT") and '"serving_decision"' in each[0]]
    assert len(reads) == 2
    for sql, parameters in reads:
        plan = connection.cursor().execute(f"EXPLAIN QUERY PLAN {sql}", parameters).fetchall()
        assert "to_count_in_trial" in str(plan)


def test_harm_stops_the_trial_and_only_late_rewards_can_reopen_its_verdict():
    trial = started(practice=True)
    log([tip(trial, user, None if is_tried(trial, user) else 1, age=61) for user in USERS])
    assert (status(trial), trial.ended_by, result_of(trial).outcome) == ("stopped", "", "worse")
    alert = Alert.objects.get()
    assert alert.subject == f"Practice trial {trial.pk}: stopped, since linucb-v1 does harm"
    assert "simulated" in alert.body

    Decision.objects.filter(reward=None).update(reward=1)
    watch_trials()
    assert (result_of(trial).outcome, result_of(trial).difference) == ("inconclusive", 0)
    assert (tally_of(trial).at_end.outcome, tally_of(trial).at_end.difference) == ("worse", -1)


def test_a_win_alerts_once_and_waits():
    trial = started()
    play(trial, 0.5)
    play(trial, 0.5)
    assert (status(trial), result_of(trial).outcome) == ("running", "better")
    assert Alert.objects.get().kind == "trial won"


def test_a_challenger_cannot_win_by_being_ignored():
    trial = started()
    log([tip(trial, user, None if is_tried(trial, user) else -0.5, age=61) for user in USERS])
    result = result_of(trial)
    assert (result.outcome, result.difference, Alert.objects.count()) == ("inconclusive", 0.5, 0)
    assert "ignored more often" in result.sentence


def test_users_who_all_agree_prove_nothing_and_silence_is_not_equivalence():
    trial = started()
    log([tip(trial, f"u{user}", age=61) for user in range(2000)])
    result = result_of(trial)
    assert result.outcome == "inconclusive"
    assert result.interval[0] < 0 < result.interval[1]
    assert result.sentence.startswith("No tip has had a reward")


def test_the_users_that_it_asks_for_settle_it():
    trial = started()
    play(trial, 0.1)
    before = result_of(trial)
    assert before.outcome == "inconclusive"
    play(trial, before.difference, range(200, 200 + before.users_needed))
    after = result_of(trial)
    assert after.interval[1] - after.difference == pytest.approx(before.difference, rel=0.15)


def test_arms_that_do_not_fit_the_split_make_a_win_invalid():
    trial = started()
    kept = [f"u{n}" for n in range(600) if n % 2 or not is_tried(trial, f"u{n}")]
    log([tip(trial, user, float(is_tried(trial, user))) for user in kept])
    result = result_of(trial)
    assert (result.outcome, result.difference, Alert.objects.get().kind) == ("invalid", None, "trial invalid")
    assert "sizes do not fit" in result.sentence


def test_lasting_failure_stops_it_without_rewards_and_a_blip_does_not(monkeypatch):
    monkeypatch.setattr(monitor, "FAILING_FOR", timedelta(0))
    trial = started()
    log([tip(trial, user) for user in USERS])
    tried = [user for user in USERS if is_tried(trial, user)]
    failed = {"fallback_for": trial.challenger, "failure": "It timed out."}
    log([tip(trial, user, **failed) for user in tried[:20]])
    log([tip(trial, user) for user in tried[20:30]])
    watch_trials()
    assert status(trial) == "running"
    assert "failed for 20 of its" in result_of(trial).caveats[0]

    log([tip(trial, user, **failed) for user in tried[:20]])
    watch_trials()
    assert (status(trial), result_of(trial).outcome, result_of(trial).tips) == ("stopped", "invalid", 0)
    assert "It timed out." in Alert.objects.get().body


def test_a_real_trial_counts_nothing_simulated_and_goes_on_counting_after_its_end(admin_user):
    trial = started()
    stop_trial(trial, admin_user)
    log([tip(trial, "a", 1, simulated=True), tip(trial, "b", 1)])
    assert (result_of(trial).tips, result_of(trial).sizes.users, tally_of(trial).at_end.tips) == (1, 1, 0)


def test_a_failure_noted_while_the_clock_ran_ahead_still_stops_it(monkeypatch):
    monkeypatch.setattr(monitor, "FAILING_FOR", timedelta(0))
    trial = started()
    tried = [user for user in USERS if is_tried(trial, user)]
    log([tip(trial, user, fallback_for=trial.challenger, failure="It timed out.") for user in tried[:20]])
    false_date = timezone.now() + timedelta(days=30)
    with monkeypatch.context() as ahead:
        ahead.setattr(timezone, "now", lambda: false_date)
        ahead.setattr(monitor, "FAILING_FOR", timedelta(seconds=10))
        watch_trials()
    for _ in range(2):
        watch_trials()
    assert status(trial) == "stopped"
