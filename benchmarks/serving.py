"""Scoring through a real console on loopback, with a token, a taught user, and the log being written."""

import json
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http import HTTPStatus
from http.client import HTTPConnection
from itertools import cycle, product
from statistics import median, quantiles

from benchmarks.bench import Bench
from benchmarks.report import Row
from tests.harness.console import Console

_CANDIDATES = 8
_CLIENTS = 8
_TRIAL_USERS = 50
_TRIAL = {"challenger": "linucb-v1", "share": 0.5, "reward_wait_seconds": 3600, "reason": "To time it."}
_FEATURES = {"hour_of_day": 9, "is_overdue": False, "task_age_days": 2.5, "priority": 3}
_REWARD = {"user_id": "ada", "tip_id": "t0", "reward": 1.0, "day_of_week": 0, "features": _FEATURES}
_SCORE = {
    "user_id": "ada",
    "context": {"hour_of_day": 9, "day_of_week": 0},
    "candidates": [{"id": f"t{n}", "features": _FEATURES | {"task_age_days": n}} for n in range(_CANDIDATES)],
}


class _Client:
    """One connection to a console."""

    def __init__(self, console: Console, token: str) -> None:
        self._connection = HTTPConnection("127.0.0.1", console.port, timeout=30)
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def close(self) -> None:
        self._connection.close()

    def post(self, path: str, body: object) -> float:
        """How many milliseconds it took."""
        payload = json.dumps(body).encode()
        start = time.perf_counter()
        self._connection.request("POST", path, payload, self._headers)
        response = self._connection.getresponse()
        text = response.read()
        if response.status >= HTTPStatus.MULTIPLE_CHOICES:
            raise RuntimeError(f"{path} answered {response.status}: {text[:200]!r}")
        return (time.perf_counter() - start) * 1000


def _token(console: Console) -> str:
    return str(console.run("token", "admin").stdout.strip())


def scoring(bench: Bench) -> Iterator[Row]:
    count = bench.size(4_000)
    with Console(bench.scratch / "serving", workers=1) as console:
        token = _token(console)

        def post(path: str, body: object, times: int) -> list[float]:
            with closing(_Client(console, token)) as client:
                return [client.post(path, body) for _ in range(times)]

        post("/serve/reward", _REWARD, 20)
        percentiles = quantiles(post("/serve/score", _SCORE, count), n=100, method="inclusive")
        with ThreadPoolExecutor(_CLIENTS) as pool:
            start = time.perf_counter()
            clients = [pool.submit(post, "/serve/score", _SCORE, count // _CLIENTS) for _ in range(_CLIENTS)]
            per_second = sum(len(client.result()) for client in clients) / (time.perf_counter() - start)
    p50, p99 = percentiles[49], percentiles[98]
    measure = f"score, linucb-v1, {_CANDIDATES} candidates"
    yield Row(f"{measure}: one client", f"p50 {p50:.1f} ms, p99 {p99:.1f} ms", "p50 under 10 ms", p50 < 10)
    yield Row(f"{measure}: {_CLIENTS} clients", f"{per_second:,.0f} a second")


def trial(bench: Bench) -> Iterator[Row]:
    """Two consoles with the same users take turns, so that the machine's noise falls on both alike."""
    users = [f"user-{n}" for n in range(_TRIAL_USERS)]
    with ExitStack() as stack:
        consoles = [
            stack.enter_context(Console(bench.scratch / name, workers=1)) for name in ("plain", "trial")
        ]
        plain, tried = (stack.enter_context(closing(_Client(each, _token(each)))) for each in consoles)
        tried.post("/api/v1/trials", _TRIAL)
        for client, user in product((plain, tried), users):
            client.post("/serve/active/reward", _REWARD | {"user_id": user})
        taken: dict[_Client, list[float]] = {plain: [], tried: []}
        for turn, user in zip(range(bench.size(2_000)), cycle(users)):
            for client in (plain, tried) if turn % 2 else (tried, plain):
                taken[client].append(client.post("/serve/active/score", _SCORE | {"user_id": user}))
    without, during = median(taken[plain]), median(taken[tried])
    yield Row(
        "score's median at /serve/active, with a trial against without",
        f"{during / without:.2f}× ({during:.1f} ms against {without:.1f} ms)",
        "under 1.10×",
        during / without < 1.1,
    )
