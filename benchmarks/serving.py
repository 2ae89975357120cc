"""Scoring through a real console on loopback, with a token, a taught user, and the log being written."""

import json
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection
from statistics import quantiles

from benchmarks.bench import Bench
from benchmarks.report import Row
from tests.harness.console import Console

_CANDIDATES = 8
_CLIENTS = 8
_FEATURES = {"hour_of_day": 9, "is_overdue": False, "task_age_days": 2.5, "priority": 3}
_REWARD = {"user_id": "ada", "tip_id": "t0", "reward": 1.0, "day_of_week": 0, "features": _FEATURES}
_SCORE = {
    "user_id": "ada",
    "context": {"hour_of_day": 9, "day_of_week": 0},
    "candidates": [{"id": f"t{n}", "features": _FEATURES | {"task_age_days": n}} for n in range(_CANDIDATES)],
}


def scoring(bench: Bench) -> Iterator[Row]:
    count = bench.size(4_000)
    with Console(bench.scratch / "serving", workers=1) as console:
        headers = {"Authorization": f"Bearer {console.run('token', 'admin').stdout.strip()}"}

        def post(path: str, body: object, times: int) -> list[float]:
            """Milliseconds for each request, on one connection."""
            payload, taken = json.dumps(body).encode(), []
            with closing(HTTPConnection("127.0.0.1", console.port, timeout=30)) as connection:
                for _ in range(times):
                    start = time.perf_counter()
                    connection.request("POST", path, payload, headers)
                    response = connection.getresponse()
                    text = response.read()
                    taken.append((time.perf_counter() - start) * 1000)
                    if response.status != HTTPStatus.OK:
                        raise RuntimeError(f"{path} answered {response.status}: {text[:200]!r}")
            return taken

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
