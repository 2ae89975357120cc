"""`times_shown` and `fatigue`, as serving works them out from a user's log."""

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from policies.algorithms.request_values import context_of, features_of_tasks
from policies.algorithms.rewards import Action
from policies.selectors import version_named
from policies.services import register
from policies.serving import memory
from policies.serving.models import Decision
from policies.serving.remote_calls import FORWARDED_BY, console_mark
from simulations.privacy.erasure import erase_user
from simulations.records.events import NO_TIP
from tests.harness.engine import config_of, simulation_of
from tests.harness.pages import words
from tests.harness.policies import registered
from tests.harness.policy_service import PolicyService, Reply
from tests.harness.serving import candidate, reward_body, score_body
from tests.policies.serving.support import SIMULATED, activate, remote

TERMS = ("bias", "priority", "times_shown", "fatigue*priority", "fatigue*times_shown")


def reader(name="reader"):
    return registered(name, algorithm="linucb", feature_set=None, parameters={}, terms=TERMS)


def show(serve, tip_id="t1", at="/active", **reaction):
    """Gives the decision's id."""
    key = serve.post(f"{at}/score", score_body(candidates=[candidate(tip_id)]))["decision_id"]
    if reaction:
        serve.post(f"{at}/reward", {"user_id": "ada", "tip_id": tip_id, **reaction})
    return key


def remembered(serve, user_id="ada", **headers):
    body = score_body(user_id=user_id, candidates=[candidate("t1"), candidate("t2")])
    answer = serve.post("/policies/linucb-no-repeats/score", body, **headers)
    return Decision.objects.get(pk=answer["decision_id"]).memory


@pytest.mark.parametrize("bare", [True, False], ids=["numbers", "actions"])
def test_a_simulated_run_played_through_serve_has_the_same_picks_and_values(serve, bare):
    rules = ["when fatigue is at least 0.19, avoid tasks where times_shown is at least 4"]
    policy = {"name": "both", "algorithm": "linucb", "terms": [*TERMS, "age", "overdue"], "playbook": rules}
    config = config_of(policy, scenario="backlog", n_users=2, n_rounds=30)
    register(config.policies[0], None)
    activate("both")
    simulation, seen = simulation_of(config), []
    for round_ in range(config.n_rounds):
        now = simulation.scene(round_).of(0).situation
        simulation.advance(1)
        for user in np.flatnonzero(simulation.events.band[0, round_] < NO_TIP).tolist():
            context, ids = context_of(now, user), [tip_id for tip_id, _ in now.tip_names(user)]
            tasks = {
                ids[n]: each for n, each in enumerate(features_of_tasks(now, user)) if now.offered[n, user]
            }
            fatigue, times = context.pop("fatigue"), {k: each.pop("times_shown") for k, each in tasks.items()}
            pick = ids[simulation.events.position[0, round_, user]]
            # Each side breaks a tie with luck of its own, so the pick's twins are left out.
            twins = {
                k
                for k in tasks
                if k != pick and _alike(tasks[k], times[k]) == _alike(tasks[pick], times[pick])
            }
            offered = [{"id": k, "features": each} for k, each in tasks.items() if k not in twins]
            served = serve.post(
                "/active/score", {"user_id": f"u{user}", "context": context, "candidates": offered}
            )
            assert served["tip_id"] == pick
            assert Decision.objects.get(pk=served["decision_id"]).memory == {
                "fatigue": pytest.approx(fatigue, abs=1e-9),
                "times_shown": {k: n for k, n in times.items() if n and k not in twins},
            }
            band, dwell = (
                int(each[0, round_, user]) for each in (simulation.events.band, simulation.events.dwell_ms)
            )
            reaction = {"action": Action.of_band(band).label, "dwell_ms": dwell}
            reaction = {"reward": config.scenario.rewards.values[band]} if bare else reaction
            serve.post("/active/reward", {"user_id": f"u{user}", "tip_id": pick, **reaction})
            seen.append((fatigue, times[pick]))
    assert (np.max(seen, axis=0) >= (0.19, 2)).all()
    for user in range(config.n_users):
        weights = simulation.states[0]["weights"][:, user]
        assert serve.get(f"/active/stats/u{user}")["theta"] == pytest.approx(weights, abs=1e-7)


def _alike(task, times):
    return task["priority"], task["is_overdue"], min(task["task_age_days"], 30), times


@pytest.mark.parametrize(
    ("reaction", "fatigue"),
    [
        ({"action": "dismiss", "reward": 0}, 0.1),
        ({"action": "snooze", "reward": -5}, 0),
        ({"reward": -1}, 0.1),
        ({"reward": -7}, 0.1),
        ({"reward": -0.3}, 0),
        ({}, 0),
    ],
)
def test_what_counts_as_a_dismissal(serve, reaction, fatigue):
    show(serve, **reaction)
    assert remembered(serve) == {"fatigue": fatigue, "times_shown": {"t1": 1}}


def test_every_policys_tips_count_and_nobody_elses(serve, django_user_model):
    show(serve, at="/policies/random", action="dismiss")
    serve.post("/active/reward", reward_body(tip_id="t2", reward=-1))
    for _ in range(6):
        show(serve)
    assert remembered(serve) == {"fatigue": round(0.19 * 0.9**6, 9), "times_shown": {"t1": 5, "t2": 1}}

    nothing = {"fatigue": 0, "times_shown": {}}
    serve.post("/active/score", score_body(user_id="sim-1"), **SIMULATED)
    assert remembered(serve, "sim-1") == nothing
    erase_user("ada", django_user_model.objects.first())
    assert remembered(serve) == nothing


def test_a_late_reward_is_learned_as_it_was_scored_whether_it_is_taught_or_caught_up_with(serve, monkeypatch):
    monkeypatch.setattr("policies.serving.history.MAX_CATCH_UP", 2)
    reader("taught"), reader("catches-up")
    activate("taught")
    first, second = show(serve), show(serve)
    show(serve, action="dismiss")
    serve.post("/active/reward", reward_body(decision_id=first, reward=-1))
    show(serve, reward=1)
    serve.post("/active/reward", reward_body(tip_id="alone", reward=0.5))
    # What a client sends under these names is its own, and no part of the memory.
    serve.post("/active/reward", reward_body(decision_id=second, context={"fatigue": "high"}))
    stored = list(Decision.objects.order_by("pk").values_list("memory", flat=True))
    assert [each["fatigue"] for each in stored] == [0, 0, 0, 0.181, 0.1629]
    assert [each["times_shown"].get("t1") for each in stored] == [None, 1, 2, 3, None]
    taught = serve.get("/active/stats/ada")

    # As if a policy that reads neither had served them.
    Decision.objects.update(memory=None)
    activate("catches-up")
    for _ in range(3):
        show(serve)
    caught_up = serve.get("/active/stats/ada")
    assert (caught_up["pulls"], caught_up["theta"]) == (5, pytest.approx(taught["theta"], abs=1e-12))


def test_memory_reaches_back_over_a_window_both_now_and_in_hindsight(serve, monkeypatch):
    monkeypatch.setattr(memory, "WINDOW", 3)
    activate(reader().name)
    keys = [show(serve, tip_id) for tip_id in "aaaaabba"]
    live = [Decision.objects.get(pk=key).memory["times_shown"] for key in keys]
    assert live == [{}, {"a": 1}, {"a": 2}, {"a": 3}, {"a": 3}, {}, {"b": 1}, {"a": 1}]
    Decision.objects.update(memory=None)
    for start in (0, 4):
        assert [each.times_shown for each in memory.memories_at("ada", False, keys[start:]).values()] == live[
            start:
        ]


def test_it_costs_one_indexed_query_and_none_for_a_policy_that_reads_neither(serve):
    def reads(name):
        with CaptureQueriesContext(connection) as queries:
            show(serve, at=f"/policies/{name}")
        return [each["sql"] for each in queries if 'FROM "serving_decision"' in each["sql"]]

    assert reads("linucb-v1") == []
    (sql,) = reads("linucb-no-repeats")
    assert sql.endswith("LIMIT 1000")
    if connection.vendor == "sqlite":
        plan = str(connection.cursor().execute(f"EXPLAIN QUERY PLAN {sql}").fetchall())
        assert ("latest_by_user" in plan, "TEMP B-TREE" in plan) == (True, False)


def test_a_service_gets_both_unless_the_client_has_its_own(serve):
    show(serve, action="dismiss")
    with PolicyService() as service:
        remote(service.url)
        activate("theirs", fallback="linucb-no-repeats")
        show(serve, reward=1)
        serve.post("/active/score", score_body(context={"hour_of_day": 9, "fatigue": "high"}))
        score, reward, own = (call.body for call in service.calls)
        assert (score["context"]["fatigue"], score["candidates"][0]["features"]["times_shown"]) == (0.1, 1)
        assert (reward["context"]["fatigue"], reward["features"]["times_shown"]) == (0.1, 1)
        assert (own["context"]["fatigue"], own["candidates"][0]["features"]["times_shown"]) == ("high", 2)

        service.intercept = lambda call: Reply(500)
        answer = serve.post(
            "/active/score", score_body(candidates=[candidate(), candidate("new", priority=1)])
        )
        assert (answer["policy"], answer["tip_id"]) == ("linucb-no-repeats", "new")


def test_a_tip_that_this_console_forwards_to_itself_counts_once(serve):
    serve.post("/policies/random/score", score_body(), **{FORWARDED_BY: console_mark()})
    key = show(serve)
    assert memory.memories_at("ada", False, [key])[key].times_shown == {}
    assert remembered(serve)["times_shown"] == {"t1": 1}


def test_a_declared_feature_of_the_same_name_is_still_sent(serve):
    own = {"fatigue": {"of": "context", "low": 0, "high": 10}}
    registered(feature_set=None, terms=("fatigue*priority", "times_shown"), features=own)
    assert serve("POST", "/policies/mine/score", score_body()).status_code == 422
    serve.post("/policies/mine/score", score_body(context={"fatigue": 10}))
    serve.post("/policies/mine/reward", reward_body())
    assert serve.get("/policies/mine/stats/ada")["theta"][0] > 0


def test_the_pages_explain_both_and_show_what_a_decision_knew(serve, staff_client):
    activate(reader().name)
    show(serve, action="dismiss")
    decision = Decision.objects.get(pk=show(serve))
    page = words(staff_client.get(decision.get_absolute_url()))
    assert ("0.10" in page, "Times shown before" in page) == (True, True)
    for address in ("/policies/new/", version_named("reader").get_absolute_url()):
        assert words(staff_client.get(address)).count("so no client sends it") == 2, address
