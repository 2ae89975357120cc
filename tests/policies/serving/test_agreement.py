"""A real server against the same policy in this process."""

import httpx
import numpy as np
import pytest

from policies.algorithms.arrays import at
from policies.algorithms.catalog import BUILT_IN
from policies.algorithms.request_values import context_of, features_of_tasks
from policies.algorithms.situation import Situation
from tests.harness.engine import config_of, simulation_of
from tests.harness.serving import candidate

ROUNDS, TASKS = 15, 5


@pytest.fixture(scope="module")
def http(console):
    token = console.run("token", "admin").stdout.strip()
    headers = {"Authorization": f"Bearer {token}"}
    with httpx.Client(base_url=f"{console.url}/serve/policies", headers=headers, trust_env=False) as client:
        yield client


@pytest.mark.parametrize("name", ["linucb-v1", "linucb-v2", "egreedy-v1", "thompson-v1"])
@pytest.mark.study
def test_serving_agrees_with_the_policy_in_process_on_a_fixed_history(http, name):
    policy, random = BUILT_IN[name].build(), np.random.default_rng(0)
    state, shape, one = policy.start(1), (TASKS, 1), np.ones(1, bool)
    for _ in range(ROUNDS):
        hour, weekday, shown = (int(random.integers(n)) for n in (24, 7, TASKS))
        priority, overdue, age = (
            random.integers(1, 5, shape),
            random.random(shape) < 0.5,
            random.uniform(0, 40, shape),
        )
        situation = Situation(np.array([hour]), np.array([weekday]), priority, overdue, age)
        candidates = [
            candidate(
                str(n), hour_of_day=hour, priority=p.item(), is_overdue=o.item(), task_age_days=a.item()
            )
            for n, (p, o, a) in enumerate(zip(priority, overdue, age, strict=True))
        ]
        context = {"hour_of_day": hour, "day_of_week": weekday}
        served = http.post(
            f"/{name}/score", json={"user_id": "agrees", "context": context, "candidates": candidates}
        ).json()

        # ε-greedy may explore, so it is asked for its score of the served tip. Thompson's score is a draw.
        eligible = np.ones(shape, bool)
        if name == "egreedy-v1":
            eligible = np.arange(TASKS)[:, np.newaxis] == int(served["tip_id"])
        if name != "thompson-v1":
            choice = policy.choose(state, situation, eligible, lambda n: np.full((n, 1), 0.5))
            assert served["score"] == pytest.approx(choice.score[0], abs=1e-12)

        position = np.array([shown])
        reward = at(priority, position) / 4 - random.random()
        policy.learn(state, situation, position, reward, one)
        body = {"tip_id": str(shown), "reward": reward.item(), "features": candidates[shown]["features"]}
        http.post(
            f"/{name}/reward", json={"user_id": "agrees", "day_of_week": weekday, **body}
        ).raise_for_status()
    assert http.get(f"/{name}/stats/agrees").json()["theta"] == pytest.approx(
        state["weights"][:, 0], abs=1e-12
    )


def test_declared_features_score_the_same_over_http_and_in_process(console, http):
    terms = ["bias", "effort", "commuting*effort", "commuting*channel=call", "transport=car*priority"]
    config = config_of({"name": "own", "algorithm": "linucb", "terms": terms}, scenario="commute")
    written = config.policies[0].model_dump(mode="json", include={"name", "algorithm", "terms", "features"})
    http.post(f"{console.url}/api/v1/policies", json=written).raise_for_status()

    policy, world = config.policies[0].build(), simulation_of(config, [0]).world
    state, one = policy.start(1), np.ones(1, bool)
    for round_ in range(ROUNDS):
        now = world.scene(round_).situation
        tasks = [{"id": str(n), "features": each} for n, each in enumerate(features_of_tasks(now, 0))]
        served = http.post(
            "/own/score", json={"user_id": "a", "context": context_of(now, 0), "candidates": tasks}
        )
        choice = policy.choose(state, now, np.ones((len(tasks), 1), bool), lambda n: np.full((n, 1), 0.5))
        assert served.json()["score"] == pytest.approx(choice.score[0], abs=1e-12)
        tip_id, reward = served.json()["tip_id"], round_ % 3 - 0.7
        policy.learn(state, now, np.array([int(tip_id)]), np.array([reward]), one)
        http.post("/own/reward", json={"user_id": "a", "tip_id": tip_id, "reward": reward}).raise_for_status()
    assert http.get("/own/stats/a").json()["theta"] == pytest.approx(state["weights"][:, 0], abs=1e-12)
