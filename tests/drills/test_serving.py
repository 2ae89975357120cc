"""Rewards that race through real web processes, or meet their death, on each database."""

import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext, suppress
from threading import Event

import httpx
import psutil
import pytest

from tests.harness.console import Console, still_running
from tests.harness.postgres_server import PostgresServer
from tests.harness.programs import wait_until
from tests.harness.serving import reward_body, score_body

pytestmark = pytest.mark.drill


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    """None for SQLite."""
    with PostgresServer() if request.param == "postgres" else nullcontext() as server:
        yield server


@pytest.fixture
def env(database):
    return {"DATABASE_URL": database.url} if database else {}


def test_200_concurrent_rewards_count_200_and_a_repeated_key_once(tmp_path, env):
    with Console(tmp_path, workers=1, env=env) as console:
        options = {
            "auth": ("", console.run("token", "admin").stdout.strip()),
            "timeout": 60,
            "trust_env": False,
        }
        with httpx.Client(base_url=f"{console.url}/serve", limits=httpx.Limits(), **options) as http:

            def pulls_after_200(user_id, headers):
                def send(_):
                    return http.post(
                        "/reward", json=reward_body(user_id=user_id), headers=headers
                    ).status_code

                with ThreadPoolExecutor(200) as pool:
                    assert set(pool.map(send, range(200))) == {200}
                return http.get(f"/stats/{user_id}").json()["pulls"]

            assert pulls_after_200("each", {}) == 200
            assert pulls_after_200("once", {"Idempotency-Key": "k"}) == 1


def test_no_acknowledged_reward_is_lost_to_a_kill(tmp_path, env, database):
    """Eight clients go on while every process is killed, three times. They repeat what got no answer."""
    acknowledged, unanswered, enough = [], [], Event()
    with Console(tmp_path, workers=1, env=env) as console:
        token = console.run("token", "admin").stdout.strip()
        http = httpx.Client(base_url=console.url, auth=("", token), timeout=60, trust_env=False)
        trial = {"challenger": "linucb-v1", "share": 0.5, "reward_wait_seconds": 3600, "reason": "A drill."}
        http.post("/api/v1/trials", json=trial).raise_for_status()

        def post(path, body, **headers):
            while True:
                try:
                    return http.post(path, json=body, headers=headers).raise_for_status().json()
                except httpx.TransportError:
                    unanswered.append(path)
                    time.sleep(0.2)

        def visit(user_id):
            while not enough.is_set():
                key = post("/serve/active/score", score_body(user_id=user_id))["decision_id"]
                body = reward_body(user_id=user_id, decision_id=key)
                post("/serve/active/reward", body, **{"Idempotency-Key": str(key)})
                acknowledged.append((user_id, key))

        def serve_a_while():
            goal = len(acknowledged) + 100
            wait_until(lambda: len(acknowledged) >= goal or any(each.done() for each in clients), "rewards")

        with closing(http), ThreadPoolExecutor(8) as pool:
            clients = [pool.submit(visit, f"u{n}") for n in range(8)]
            try:
                for _ in range(3):
                    serve_a_while()
                    for process in (tree := console.tree()):
                        with suppress(psutil.NoSuchProcess):
                            process.kill()
                    if database:
                        database.stop()
                        database.start()
                    wait_until(lambda tree=tree: not still_running(tree), "the console to die")
                    console.start()
                serve_a_while()
            finally:
                enough.set()
            for each in clients:
                each.result()

            lines = http.get("/api/v1/served-decisions/export?format=jsonl&reward=joined").text.splitlines()
            logged = [(each["user_id"], each["decision_id"]) for each in map(json.loads, lines)]
            assert sorted(logged) == sorted(acknowledged)
            for user_id, count in Counter(user_id for user_id, _ in acknowledged).items():
                assert http.get(f"/serve/active/stats/{user_id}").json()["pulls"] == count
    assert "/serve/active/reward" in unanswered
    print(f"{len(acknowledged)} rewards were acknowledged, and each counted once.")
