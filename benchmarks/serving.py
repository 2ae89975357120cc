"""Scoring through a real console on loopback, with a token, a taught user, and the log being written."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import cycle, product
from statistics import median, quantiles

from benchmarks.bench import Bench
from benchmarks.report import Row
from benchmarks.served_requests import CANDIDATES, TRIAL, Client, token_of
from tests.harness.console import Console

_CLIENTS = 8
_TRIAL_USERS = 50
_FEATURES = {"hour_of_day": 9, "is_overdue": False, "task_age_days": 2.5, "priority": 3}
_REWARD = {"user_id": "ada", "tip_id": "t0", "reward": 1.0, "day_of_week": 0, "features": _FEATURES}
_SCORE = {
    "user_id": "ada",
    "context": {"hour_of_day": 9, "day_of_week": 0},
    "candidates": [{"id": f"t{n}", "features": _FEATURES | {"task_age_days": n}} for n in range(CANDIDATES)],
}


def scoring(bench: Bench) -> Iterator[Row]:
    count = bench.size(4_000)
    with Console(bench.scratch / "serving", workers=1) as console:
        token = token_of(console)

        def post(path: str, body: object, times: int) -> list[float]:
            with closing(Client(console.port, token)) as client:
                return [client.post(path, body) for _ in range(times)]

        post("/serve/reward", _REWARD, 20)
        percentiles = quantiles(post("/serve/score", _SCORE, count), n=100, method="inclusive")
        with ThreadPoolExecutor(_CLIENTS) as pool:
            start = time.perf_counter()
            clients = [pool.submit(post, "/serve/score", _SCORE, count // _CLIENTS) for _ in range(_CLIENTS)]
            per_second = sum(len(client.result()) for client in clients) / (time.perf_counter() - start)
    p50, p99 = percentiles[49], percentiles[98]
    measure = f"score, linucb-v1, {CANDIDATES} candidates"
    yield Row(f"{measure}: one client", f"p50 {p50:.1f} ms, p99 {p99:.1f} ms", "p50 under 10 ms", p50 < 10)
    yield Row(f"{measure}: {_CLIENTS} clients", f"{per_second:,.0f} a second")


def trial(bench: Bench) -> Iterator[Row]:
    """Two consoles with the same users take turns, so that the machine's noise falls on both alike."""
    users = [f"user-{n}" for n in range(_TRIAL_USERS)]
    with ExitStack() as stack:
        consoles = [
            stack.enter_context(Console(bench.scratch / name, workers=1)) for name in ("plain", "trial")
        ]
        plain, tried = (stack.enter_context(closing(Client(each.port, token_of(each)))) for each in consoles)
        tried.post("/api/v1/trials", TRIAL)
        for client, user in product((plain, tried), users):
            client.post("/serve/active/reward", _REWARD | {"user_id": user})
        taken: dict[Client, list[float]] = {plain: [], tried: []}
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
