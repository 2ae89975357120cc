"""Each reward counts once under every policy: the weights equal a direct solve."""

from importlib import import_module
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
from django.apps import apps
from django.contrib.admin.models import LogEntry
from django.db import connection

from policies.algorithms.installed import PluginError
from policies.algorithms.linucb import LinUCB
from policies.serving import history, one_user
from policies.serving.models import Decision, History, UserState
from policies.serving.rewards import reward
from policies.serving.selectors import typical_tips
from policies.serving.services import reset_user, score
from policies.serving.user_stats import stats
from policies.serving.wire import RewardRequest, ScoreRequest
from tests.harness.crowd import at_once
from tests.harness.policy_service import PolicyService
from tests.harness.serving import candidate, score_body
from tests.policies.serving.support import activate, remote

pytestmark = pytest.mark.django_db

A, B, C = "egreedy-v1", "linucb-v1", "thompson-v1"


def tip(n):
    return {
        "hour_of_day": n * 7 % 24,
        "is_overdue": n % 3 == 0,
        "task_age_days": n % 29,
        "priority": 1 + n % 4,
    }


def scored(n=0, base="active", user="ada", **flags):
    body = score_body(user_id=user, context=None, candidates=[candidate(f"t{n}", **tip(n))])
    return score(base, ScoreRequest(**body), **flags)


def rewarded(n, base="active", user="ada", features=None, **flags):
    body = {"user_id": user, "tip_id": f"t{n}", "reward": float(np.sin(n)), "features": features}
    return reward(base, RewardRequest(**body), **flags)


def play(*numbers, **where):
    for n in numbers:
        scored(n, **where)
        rewarded(n, **where)


def assert_learned(base, numbers, user="ada"):
    """No weekday is sent, so the weights after the first five stay at zero."""
    x = np.zeros((len(numbers), 5))
    for row, (hour, overdue, age, priority) in zip(x, (tip(n).values() for n in numbers), strict=True):
        angle = 2 * np.pi * hour / 24
        row[:] = np.sin(angle), np.cos(angle), overdue, age / 30, (priority - 1) / 3
    y, found = np.sin(list(numbers)), stats(base, user)
    assert (found.pulls, found.cumulative_reward) == (len(y), pytest.approx(y.sum()))
    assert found.theta[:5] == pytest.approx(np.linalg.solve(np.eye(5) + x.T @ x, x.T @ y), abs=1e-10)


def reset(policy, by, user="ada"):
    reset_user(UserState.objects.get(policy__name=policy, user_id=user), by)


def test_a_promotion_and_a_rollback_keep_every_reward_however_it_came():
    play(1, 2)
    scored(3), scored(4)
    play(50, base=B)
    activate(B)
    assert_learned("active", [1, 2, 50])
    assert_learned(B, [50])
    play(5)
    rewarded(3)  # Late, for A's decision.
    rewarded(4, base=A)  # By name, for a decision made through active.
    rewarded(6, features=tip(6))  # With no decision.
    scored(7, base=C), rewarded(7)  # For a decision made by name, which is no part of the history.
    score("active", ScoreRequest(**score_body(candidates=[candidate("t8")], context={"hour_of_day": 1})))
    rewarded(8, features=tip(8))  # With other features than its decision had.
    assert_learned(B, [1, 2, 3, 4, 5, 6, 8, 50])
    activate(A)
    scored(), scored()
    assert_learned(A, [1, 2, 3, 4, 5, 6, 8])
    scored(base=C)
    assert_learned(C, [7])


def test_a_long_history_is_learned_over_several_requests(monkeypatch):
    monkeypatch.setattr(history, "MAX_CATCH_UP", 3)
    play(*range(1, 8))
    activate(B)
    play(8)
    assert_learned(B, [1, 2, 3, 8])
    scored(), scored()
    assert_learned(B, range(1, 9))


def test_a_history_that_the_active_policy_cannot_learn_does_not_shut_its_user_out(monkeypatch):
    def fail(*_):
        raise PluginError("It broke.")

    play(0, 1)
    activate(B)
    with monkeypatch.context() as patch:
        patch.setattr(LinUCB, "learn", fail)
        answer = scored(2)
        assert (answer.policy, answer.fallback_for) == (A, B)
        assert answer.failure == "It could not learn this user's history. It broke."
        rewarded(2)
        assert scored(user="newcomer").policy == B
    assert scored(3).policy == B
    assert_learned("active", [0, 1, 2])


@pytest.mark.parametrize("promoted_first", [False, True])
def test_a_reward_that_is_forwarded_to_one_of_the_consoles_own_policies_counts_once(promoted_first):
    with PolicyService() as service:
        remote(service.url)
        activate("theirs")
        play(0)
    forwarded = service.calls[-1]
    if promoted_first:
        activate(B)
        scored(1)
    reward(B, RewardRequest(**forwarded.body), key=forwarded.headers["Idempotency-Key"])
    assert_learned(B, [0])
    if not promoted_first:
        activate(B)
    assert_learned("active", [0])


def test_a_reset_user_stays_reset_under_past_and_future_policies(admin_user):
    play(1, 2)
    activate(B)
    play(3)
    reset(B, admin_user)
    play(4)
    for name in (B, A, C):
        activate(name)
        scored()
        assert_learned(name, [4])


def test_resetting_a_policy_that_was_called_by_name_leaves_the_active_one_alone(admin_user):
    play(1), play(2, base=B)
    reset(B, admin_user)
    play(3)
    assert_learned(A, [1, 3])
    activate(B)
    assert_learned("active", [3])


@pytest.mark.parametrize(("meanwhile", "learned"), [("reset", []), ("reward", [1, 2, 3])])
def test_what_happens_during_a_catch_up_is_not_overwritten(monkeypatch, admin_user, meanwhile, learned):
    play(1, 2)
    activate(B)

    def interrupted(*arguments):
        monkeypatch.undo()
        reset(A, admin_user) if meanwhile == "reset" else rewarded(3, features=tip(3))
        return one_user.learn(*arguments)

    monkeypatch.setattr(one_user, "learn", interrupted)
    scored(), scored()
    assert_learned(B, learned)


def test_simulated_traffic_teaches_no_real_user_of_the_same_id():
    play(1, user="sim-x", simulated=True)
    activate(B)
    assert_learned("active", [1], "sim-x")
    play(2, user="sim-x", simulated=True)
    play(3, user="sim-x")
    scored(4, user="sim-x")
    assert rewarded(4, user="sim-x", features=tip(4), simulated=True).decision_id is None
    for name in (B, A, C):
        activate(name)
        scored(user="sim-x")
        assert_learned(name, [3], "sim-x")


@pytest.mark.parametrize("audited", [True, False])
def test_the_upgrade_keeps_earlier_rewards_and_earlier_resets(admin_user, audited):
    play(1, 2), play(1, 2, user="bo")
    reset(A, admin_user, "bo")
    play(3, user="bo")
    activate(B)
    rewarded(4, features=tip(4))
    # As the release left them: each state has its own policy's rewards, and nothing is numbered.
    History.objects.all().delete()
    Decision.objects.update(history_position=None, reward_features=None)
    UserState.objects.update(history_position=0, holds_history=False)
    if not audited:
        LogEntry.objects.all().delete()
    migration = import_module("policies.serving.migrations.0004_number_earlier_rewards")
    migration.number_rewards(apps, SimpleNamespace(connection=connection))

    for name in (B, A):
        activate(name)
        scored(), scored(user="bo")
        assert_learned(name, [1, 2, 4])
        assert_learned(name, [3], "bo")


@pytest.mark.django_db(transaction=True)
def test_concurrent_scores_and_late_rewards_count_once():
    for n in range(1, 41):
        scored(n)
    activate(B)
    numbers = count(1)

    def step():
        n = next(numbers)
        rewarded(n)
        play(n + 40)

    at_once(step, 40)
    for name in (B, A):
        activate(name)
        scored()
        assert_learned(name, range(1, 81))


def test_typical_tips_is_the_median_among_real_users_of_active():
    for user, n in enumerate([1, 1, 2, 3, 9]):
        assert typical_tips() is None
        play(*range(n), user=str(user))
    play(1, user="sim-1", simulated=True), play(1, base=B, user="a"), play(1, base=B, user="b")
    assert typical_tips() == 2
