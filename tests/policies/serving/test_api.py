from base64 import b64encode
from datetime import timedelta
from urllib.parse import quote

import numpy as np
import pytest
from django.utils import timezone

from policies.algorithms.catalog import PolicySpec
from policies.algorithms.installed import PluginError
from policies.algorithms.linucb import LinUCB
from policies.models import PolicyVersion
from policies.selectors import active_version, version_named
from policies.services import register, set_active
from policies.serving.models import Decision, UserState
from policies.serving.services import drop_simulated
from simulations.runs.selectors import result_of
from tests.harness.api import refusal
from tests.harness.runs import finished_run
from tests.harness.serving import FEATURES, candidate, reward_body, score_body

SIMULATED = {"X-OO-Simulated": "1"}


def stored():
    return list(UserState.objects.order_by("pk").values()), list(Decision.objects.order_by("pk").values())


def theta_after_one_reward(hour=9, weekday=None):
    """By a direct solve, for `FEATURES` and a reward of 1, in the contract's order."""
    x = [np.sin(2 * np.pi * hour / 24), np.cos(2 * np.pi * hour / 24), 0, 2.5 / 30, 2 / 3]
    x += [0, 0] if weekday is None else [np.sin(2 * np.pi * weekday / 7), np.cos(2 * np.pi * weekday / 7)]
    return pytest.approx(np.linalg.solve(np.eye(7) + np.outer(x, x), x))


@pytest.mark.parametrize(
    ("base", "suffix", "policy"),
    [
        ("", "", "linucb-v1"),
        ("", "/egreedy", "egreedy-v1"),
        ("/active", "", "egreedy-v1"),
        ("/policies/priority-first", "", "priority-first"),
    ],
)
def test_each_base_scores_and_teaches_its_own_policy(serve, base, suffix, policy):
    scored = serve.post(f"{base}/score{suffix}", score_body(unknown="ignored"))
    assert (scored["tip_id"], scored["policy"], scored["propensity"]) == ("t1", policy, 1)
    assert serve.post(f"{base}/reward{suffix}", reward_body(reward=0.5, unknown="ignored"))["ok"] is True
    stats = serve.get(f"{base}/stats{suffix}/ada")
    assert (stats["pulls"], stats["cumulative_reward"], stats["estimated_mean"]) == (1, 0.5, 0.5)
    assert UserState.objects.get().policy.name == policy


def test_a_token_works_as_the_password_of_basic_auth(serve):
    del serve.client.defaults["HTTP_AUTHORIZATION"]
    refusal(serve("POST", "/score", score_body()), 401)
    serve.post(
        "/score", score_body(), Authorization=f"Basic {b64encode(f'x:{serve.secret}'.encode()).decode()}"
    )


def test_an_unknown_user_has_zeros_and_is_not_stored(serve):
    stats = serve.get("/stats/nobody")
    assert (stats["pulls"], stats["last_updated"], stats["theta"]) == (0, None, [0] * 5)
    assert stored() == ([], [])


@pytest.mark.parametrize("user_id", ["a/b/", " Zoë 李 🙂", "line\nbreak\n", "50%?#"])
def test_a_user_id_is_any_text(serve, user_id):
    serve.post("/reward", reward_body(user_id=user_id))
    assert serve.get(f"/stats/{quote(user_id, safe='')}")["pulls"] == 1
    assert serve.get(f"/stats/{quote(user_id[:-1], safe='')}")["pulls"] == 0


@pytest.mark.parametrize("weekday", [3, 0, None])
def test_learning_uses_the_weekday_that_was_sent_or_none(serve, weekday):
    serve.post("/reward/egreedy", reward_body(day_of_week=weekday))
    assert serve.get("/stats/egreedy/ada")["theta"] == theta_after_one_reward(weekday=weekday)
    assert not Decision.objects.get().scored


def test_what_a_reward_leaves_out_comes_from_its_decision(serve):
    serve.post("/score/egreedy", score_body(context={"hour_of_day": 20, "day_of_week": 5}))
    serve.post("/reward/egreedy", {"user_id": "ada", "tip_id": "t1", "reward": 1})
    assert serve.get("/stats/egreedy/ada")["theta"] == theta_after_one_reward(hour=20, weekday=5)


def test_without_a_context_the_hour_is_the_candidates(serve):
    serve.post("/score/egreedy", score_body(context=None, candidates=[candidate(hour_of_day=17)]))
    assert Decision.objects.values_list("hour", "weekday").get() == (17, None)


@pytest.mark.parametrize(
    ("action", "dwell_ms", "value"),
    [
        ("dismiss", None, -1),
        ("snooze", 5, 0.1),
        ("done", 14_999, -0.3),
        ("done", 15_000, 1),
        ("done", 10**6, 0.3),
    ],
)
def test_a_reaction_goes_through_the_reward_table(serve, action, dwell_ms, value):
    serve.post("/reward", reward_body(reward=None, action=action, dwell_ms=dwell_ms))
    assert Decision.objects.values_list("action", "dwell_ms", "reward").get() == (action, dwell_ms, value)
    assert serve.get("/stats/ada")["cumulative_reward"] == value


def test_exploration_is_fresh_and_logged_with_its_propensity(serve):
    body = score_body(candidates=[candidate(f"t{n}") for n in range(1000)])
    picks = [serve.post("/policies/random/score", body)["tip_id"] for _ in range(5)]
    assert len(set(picks)) > 1
    last = Decision.objects.latest("pk")
    assert (last.tip_id, last.propensity, len(last.candidates)) == (picks[-1], 0.001, 1000)
    assert last.candidates[7] == {"id": "t7", "is_overdue": False, "task_age_days": 2.5, "priority": 3}
    assert "propensity" not in serve.post("/policies/thompson-v1/score", score_body())


def test_a_reward_joins_the_named_decision_or_else_the_latest_without_one(serve):
    first, second, third = (serve.post("/score", score_body())["decision_id"] for _ in range(3))
    bodies = [reward_body(decision_id=second), reward_body(), reward_body(), reward_body()]
    assert [serve.post("/reward", body)["decision_id"] for body in bodies] == [second, third, first, None]
    assert "already" in refusal(serve("POST", "/reward", reward_body(decision_id=first)), 409)["detail"]
    assert serve.get("/stats/ada")["pulls"] == 4


def test_a_reward_to_active_teaches_the_policy_that_decided_despite_a_promotion(serve):
    serve.post("/active/score", score_body())
    serve.post("/policies/random/score", score_body())
    set_active(version_named("linucb-v2"), active_version())
    assert serve.post("/active/reward", reward_body())["policy"] == "egreedy-v1"
    assert UserState.objects.get().policy.name == "egreedy-v1"
    assert serve.post("/active/score", score_body())["policy"] == "linucb-v2"


def test_a_key_counts_once_for_a_user_and_a_base_even_across_a_promotion(serve):
    key = {"Idempotency-Key": "k"}
    assert not serve.post("/active/reward", reward_body(), **key)["repeated"]
    set_active(version_named("linucb-v2"), active_version())
    before = stored()
    assert serve.post("/active/reward", reward_body(), **key)["repeated"]
    assert (
        "Idempotency-Key"
        in refusal(serve("POST", "/active/reward", reward_body(reward=0), **key), 409)["fields"]
    )
    assert stored() == before
    assert not serve.post("/active/reward", reward_body(user_id="bo"), **key)["repeated"]
    assert not serve.post("/reward", reward_body(), **key)["repeated"]


def test_a_refusal_names_its_cause_and_changes_nothing(serve):
    register(PolicySpec(name="theirs", algorithm="remote", remote={"url": "http://127.0.0.1:9"}), None)
    serve.post("/reward", reward_body())
    waiting = serve.post("/score", score_body())["decision_id"]
    before = stored()
    nan, inf = float("nan"), float("inf")
    two_hours = [candidate(), candidate("t2", hour_of_day=10)]
    for path, body, status, cause in [
        ("/score", score_body(candidates=[]), 422, "candidates: Must list at least 1"),
        ("/score", score_body(candidates=[candidate()] * 2), 422, "'t1' is repeated"),
        ("/score", score_body(candidates=[candidate(str(n)) for n in range(1001)]), 422, "at most 1000"),
        ("/score", score_body(candidates=[candidate(task_age_days=nan)]), 422, "0.features.task_age_days"),
        ("/score", score_body(candidates=[candidate(task_age_days=inf)]), 422, "finite"),
        ("/score", score_body(candidates=[candidate(priority=10**30)]), 422, "priority"),
        ("/score", score_body(candidates=[candidate(hour_of_day=24)]), 422, "hour_of_day"),
        ("/score", score_body(context={"hour_of_day": 24}), 422, "context.hour_of_day"),
        ("/score", score_body(context=None, candidates=two_hours), 422, "hours differ"),
        ("/score", score_body(user_id="a\x00"), 422, "NUL"),
        ("/score", score_body(user_id="a" * 256), 422, "user_id"),
        ("/score", score_body(padding="x" * 3_000_000), 413, "larger than"),
        ("/score", "{", 400, "not JSON"),
        ("/score", [], 422, "JSON object"),
        ("/score/", score_body(), 404, "closing slash"),
        ("/reward", reward_body(reward=nan), 422, "reward"),
        ("/reward", reward_body(reward=-inf), 422, "reward"),
        ("/reward", reward_body(reward=1e300), 422, "reward"),
        ("/reward", reward_body(reward=True), 422, "reward"),
        ("/reward", reward_body(reward=None), 422, "Send a reward"),
        ("/reward", reward_body(reward=None, action="done"), 422, "dwell_ms"),
        ("/reward", reward_body(day_of_week=7), 422, "day_of_week"),
        ("/reward", reward_body(features=FEATURES | {"hour_of_day": 24}), 422, "features.hour_of_day"),
        ("/reward", reward_body(tip_id="other", features=None), 422, "features: Required"),
        ("/reward", reward_body(user_id="bo", decision_id=waiting), 422, "decision_id"),
        ("/reward/egreedy", reward_body(decision_id=waiting), 422, "decision_id"),
        ("/policies/none/score", score_body(), 404, "no policy named 'none'"),
        ("/policies/oracle/score", score_body(), 409, "truth"),
        ("/policies/theirs/reward", reward_body(), 409, "remote"),
    ]:
        assert cause in refusal(serve("POST", path, body), status)["detail"]
        assert stored() == before
    assert "NUL" in refusal(serve("GET", "/stats/a%00"), 422)["detail"]


def test_a_policy_that_is_missing_or_fails_says_so_and_its_decision_stays_unrewarded(serve, monkeypatch):
    def fail(*_):
        raise PluginError("It broke.")

    PolicyVersion.objects.create(name="old", family="old", definition={"name": "old", "algorithm": "gone"})
    assert "not installed" in refusal(serve("POST", "/policies/old/score", score_body()), 409)["detail"]
    serve.post("/score", score_body())
    before = stored()
    monkeypatch.setattr(LinUCB, "learn", fail)
    assert refusal(serve("POST", "/reward", reward_body()), 500)["detail"] == "It broke."
    assert stored() == before


def test_simulated_traffic_is_flagged_and_dropped_after_a_day(serve):
    assert "user_id" in refusal(serve("POST", "/reward", reward_body(), **SIMULATED), 422)["fields"]
    for user_id, headers in [("sim-old", SIMULATED), ("sim-real", {})]:
        serve.post("/score", score_body(user_id=user_id), **headers)
        serve.post("/reward", reward_body(user_id=user_id), **headers)
    long_ago = timezone.now() - timedelta(hours=25)
    Decision.objects.update(created_at=long_ago)
    UserState.objects.update(updated_at=long_ago)
    serve.post("/reward", reward_body(user_id="sim-new"), **SIMULATED)
    drop_simulated()
    for model in (Decision, UserState):
        assert set(model.objects.values_list("user_id", "simulated")) == {
            ("sim-real", False),
            ("sim-new", True),
        }


def test_simulations_of_local_policies_neither_read_nor_change_the_state(serve):
    untaught = result_of(finished_run())
    for path in ("/reward", "/reward/egreedy"):
        serve.post(path, reward_body(user_id="u0", reward=-1000))
    before = stored()
    assert result_of(finished_run()) == untaught
    assert stored() == before
