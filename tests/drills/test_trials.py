"""Trials on a real server, driven over HTTP alone, on each database."""

import signal
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.harness.console import Console, still_running
from tests.harness.programs import wait_until
from tests.harness.serving import score_body

pytestmark = pytest.mark.drill

ACTIVE = "egreedy-v1"


class Client:
    """An app with users, and a maintainer. It keeps the rewards that it sent."""

    def __init__(self, console):
        headers = {"Authorization": f"Bearer {console.run('token', 'admin').stdout.strip()}"}
        self.http = httpx.Client(base_url=console.url, headers=headers, timeout=60, trust_env=False)
        self.sent = []

    def post(self, path, body, status=200, **headers):
        response = self.http.post(path, json=body, headers=headers)
        assert response.status_code == status, response.text
        return response.json()

    def start(self, challenger):
        """Of several requests at once, one starts it."""
        body = {"challenger": challenger, "share": 0.5, "reward_wait_seconds": 600, "reason": "A drill."}
        with ThreadPoolExecutor(4) as pool:
            answers = list(pool.map(lambda _: self.http.post("/api/v1/trials", json=body), range(4)))
        assert sorted(each.status_code for each in answers) == [201, 409, 409, 409]
        return next(each.json()["id"] for each in answers if each.is_success)

    def trial(self, id, until):
        def reached():
            state = self.http.get(f"/api/v1/trials/{id}").json()
            return until(state) and state

        return wait_until(reached, "the trial's sums", pause=0.3)

    def play(self, users, gain):
        """Who answered each user. A challenger earns `gain` more, and each reward is sent twice."""

        def visit(number):
            user = f"user-{number}"
            pick = self.post("/serve/active/score", score_body(user_id=user))
            reward = (number % 3 - 1) / 4 + gain * (pick["policy"] != ACTIVE)
            body = {"user_id": user, "reward": reward} | {key: pick[key] for key in ("tip_id", "decision_id")}
            for _ in range(2):
                self.post("/serve/active/reward", body, **{"Idempotency-Key": str(pick["decision_id"])})
            self.sent.append((user, reward))
            return pick["policy"]

        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(visit, users))


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_harm_stops_by_itself_and_a_winner_is_promoted_and_rolled_back(tmp_path, request, database):
    env = {}
    if database == "postgres":
        env["DATABASE_URL"] = request.getfixturevalue("postgres").create_database("trials")
    with Console(tmp_path, workers=1, env=env) as console:
        client = Client(console)
        harmful = client.start("random")
        client.play(range(110), gain=-1)
        stopped = client.trial(harmful, lambda state: state["status"] == "stopped")
        assert (stopped["outcome"], stopped["ended_by"]) == ("worse", "")
        assert set(client.play(range(20), gain=-1)) == {ACTIVE}
        alerts = "from oo_admin.alerts.models import Alert; print(*Alert.objects.all())"
        assert "stopped, since random does harm" in console.run("shell", "-c", alerts).stdout

        good, before = client.start("linucb-v1"), len(client.sent)
        arms = client.play(range(60), gain=1)
        tree = console.tree()
        console.stop(signal.SIGKILL)
        wait_until(lambda: not still_running(tree), "the console to die")
        console.start()
        assert client.play(range(110), gain=1)[:60] == arms
        won = client.trial(good, lambda state: state["tips"] >= 170)
        assert (won["status"], won["outcome"], won["users"]) == ("running", "better", 110)
        rewards = [reward for _, reward in client.sent[before:]]
        assert sum(arm["rewards"] for arm in won["arms"].values()) == len(rewards)
        assert sum(arm["total_reward"] for arm in won["arms"].values()) == sum(rewards)

        client.post("/api/v1/promotions", {"policy": "linucb-v1", "trial_id": good, "reason": "It won."}, 201)
        assert client.trial(good, bool)["status"] == "promoted"
        assert set(client.play(range(20), gain=1)) == {"linucb-v1"}
        client.post("/api/v1/promotions/rollback", {}, 201)
        assert set(client.play(range(20), gain=1)) == {ACTIVE}
        for user in (f"user-{number}" for number in range(20)):
            stats = client.http.get(f"/serve/active/stats/{user}").json()
            theirs = [reward for sender, reward in client.sent if sender == user]
            assert (stats["pulls"], stats["cumulative_reward"]) == (len(theirs), sum(theirs))
        client.http.close()
