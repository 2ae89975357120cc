"""From a scenario to a promoted policy and its served decisions, with nothing but a maintainer's token.

It changes the active policy and serves made-up users, so point it at a console that is for practice.

OO_TOKEN=$(oo-admin token admin) python examples/whole_way.py http://127.0.0.1:8000 decisions.parquet
"""

import os
import random
import sys
import time
import uuid
from pathlib import Path
from typing import Any

import httpx


class Console:
    def __init__(self, client: httpx.Client) -> None:
        self.client = client

    def get(self, path: str) -> Any:
        return _answer(self.client.get(f"/api/v1{path}"))

    def post(self, path: str, **body: Any) -> Any:
        """With the same key, a request whose answer was lost could be sent again."""
        headers = {"Idempotency-Key": str(uuid.uuid4())}
        return _answer(self.client.post(f"/api/v1{path}", json=body, headers=headers))

    def finish(self, path: str, **body: Any) -> Any:
        """Start a job and wait for it. Every kind has the same `status` and `error`."""
        job = self.post(path, **body)
        while job["status"] in ("queued", "running"):
            time.sleep(0.5)
            job = self.get(f"{path}/{job['id']}")
        if job["status"] != "done":
            sys.exit(f"{job['url']} is {job['status']}. {job['error'] or ''}")
        return job

    def serve(self, action: str, **body: Any) -> Any:
        return _answer(self.client.post(f"/serve/active/{action}", json=body))


def _answer(response: httpx.Response) -> Any:
    if response.is_error:
        sys.exit(f"{response.request.url} answered {response.status_code}: {response.text}")
    return response.json()


def play_the_app(console: Console, n_users: int) -> None:
    """Your app does this part. Each of these users does a task more often the more urgent it is."""
    chance = random.Random(1)
    for user in range(n_users):
        tasks = {
            f"task-{number}": {
                "priority": priority,
                "is_overdue": False,
                "task_age_days": chance.randint(0, 9),
            }
            for number, priority in enumerate(chance.choices((1, 2, 3, 4), k=4))
        }
        pick = console.serve(
            "score",
            user_id=f"user-{user}",
            context={"hour_of_day": 9, "day_of_week": 0},
            candidates=[{"id": name, "features": features} for name, features in tasks.items()],
        )
        features = tasks[pick["tip_id"]]
        reward = 1 if chance.random() < features["priority"] / 5 else -1
        console.serve(
            "reward", user_id=f"user-{user}", tip_id=pick["tip_id"], reward=reward, features=features
        )


def whole_way(console: Console, out: Path) -> None:
    name = f"ours-{uuid.uuid4().hex[:6]}"
    active = next(each["name"] for each in console.get("/policies?limit=200")["items"] if each["active"])

    scenario = console.get("/scenarios/default") | {"name": name}
    scenario["personas"][0]["weight"] *= 2
    console.post("/scenarios", **scenario)

    history = console.finish("/runs", scenario=name, policies=["egreedy-v1"], n_users=500, n_rounds=30)
    trained = console.finish("/trainings", name=name, run=history["id"])["policy"]

    run = console.finish("/runs", scenario=name, policies=[active, trained], n_users=1000)
    verdict = console.get(f"/runs/{run['id']}/result?events=false")["verdict"]
    print(verdict["sentence"], *verdict["caveats"], sep="\n")
    if not verdict["comparisons"][trained]["recommended"]:
        sys.exit(verdict["advice"])

    trial = console.post(
        "/trials", challenger=trained, share=0.5, reward_wait_seconds=1, reason="It won a run."
    )
    play_the_app(console, n_users=100)
    trial = console.get(f"/trials/{trial['id']}")
    print(f"The trial is {trial['outcome']} so far.")

    # A real team would wait for the trial's answer. Until it has one, a promotion needs a reason.
    console.post("/promotions", policy=trained, trial_id=trial["id"], reason="Practice, without waiting.")
    print(f"{trained} is now the active policy.")

    export = console.client.stream("GET", "/api/v1/served-decisions/export?format=parquet")
    with export as response, out.open("wb") as file:
        file.writelines(response.raise_for_status().iter_bytes())
    print(f"The served decisions are in {out}.")


if __name__ == "__main__":
    url, path = sys.argv[1:]
    token = {"Authorization": f"Bearer {os.environ['OO_TOKEN']}"}
    with httpx.Client(base_url=url, headers=token, timeout=60) as client:
        whole_way(Console(client), Path(path))
