"""What a client of /serve sends, and a connection that sends it."""

import json
import time
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPConnection
from random import Random
from typing import Any
from uuid import UUID

from tests.harness.console import Console

CANDIDATES = 8
ANSWERED = 0.8
TRIAL = {"challenger": "linucb-v1", "share": 0.5, "reward_wait_seconds": 3600, "reason": "To time it."}


@dataclass(frozen=True)
class Habits:
    """How one client's requests differ from the usual ones."""

    exact_ages: bool = False
    uuids: bool = False
    own_features: bool = False
    keys: bool = False


USUAL = Habits()
HABITS = {
    "the usual request": USUAL,
    "with an Idempotency-Key on each reward": Habits(keys=True),
    "with ages of 16 digits": Habits(exact_ages=True),
    "with two declared features of the moment and two of each task": Habits(own_features=True),
    "with UUIDs as the tasks' ids": Habits(uuids=True),
}


def score_body(draw: Random, user_id: str, habits: Habits = USUAL) -> dict[str, Any]:
    """No two requests have a task in common."""

    def candidate() -> dict[str, Any]:
        age = draw.expovariate(1 / 5)
        features: dict[str, Any] = {
            "is_overdue": draw.random() < 0.3,
            "task_age_days": age if habits.exact_ages else round(age, 2),
            "priority": draw.randint(1, 4),
        }
        if habits.own_features:
            features |= {"channel": draw.choice(["mail", "push"]), "price": round(100 * draw.random(), 2)}
        tip_id = UUID(int=draw.getrandbits(128)) if habits.uuids else f"task-{draw.randrange(10**6, 10**7)}"
        return {"id": str(tip_id), "content": "Call the dentist about Thursday", "features": features}

    context = {"hour_of_day": draw.randint(6, 22), "day_of_week": draw.randrange(7)}
    if habits.own_features:
        context |= {"commuting": draw.random() < 0.5, "steps": draw.randrange(20_000)}
    return {"user_id": user_id, "context": context, "candidates": [candidate() for _ in range(CANDIDATES)]}


def reward_body(draw: Random, user_id: str, tip_id: str) -> dict[str, Any]:
    action = draw.choice(["done", "done", "snooze", "dismiss"])
    return {"user_id": user_id, "tip_id": tip_id, "action": action, "dwell_ms": draw.randrange(500, 200_000)}


def token_of(console: Console) -> str:
    return str(console.run("token", "admin").stdout.strip())


class Client:
    """One connection to a console."""

    def __init__(self, port: int, token: str) -> None:
        self._connection = HTTPConnection("127.0.0.1", port, timeout=120)
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._answer = b""

    def close(self) -> None:
        self._connection.close()

    @property
    def answer(self) -> Any:
        """The last one."""
        return json.loads(self._answer)

    def get(self, path: str) -> float:
        return self._call("GET", path, None)

    def post(self, path: str, body: object) -> float:
        return self._call("POST", path, body if isinstance(body, bytes) else json.dumps(body).encode())

    def _call(self, method: str, path: str, payload: bytes | None) -> float:
        """How many milliseconds it took."""
        start = time.perf_counter()
        self._connection.request(method, path, payload, self._headers)
        response = self._connection.getresponse()
        self._answer = response.read()
        if response.status >= HTTPStatus.MULTIPLE_CHOICES:
            raise RuntimeError(f"{path} answered {response.status}: {self._answer[:200]!r}")
        return (time.perf_counter() - start) * 1000
