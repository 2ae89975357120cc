"""Scores a second from eight clients. Consoles take turns, so that the machine's noise falls on all alike."""

import json
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import cycle
from pathlib import Path
from random import Random
from statistics import median
from typing import BinaryIO

from benchmarks.bench import Bench
from benchmarks.report import Row
from benchmarks.served_requests import TRIAL, Client, reward_body, score_body, token_of
from tests.harness.console import Console
from tests.harness.postgres_server import PostgresServer

RELEASE = "8a9a097"
_CLIENTS, _USERS, _TURNS = 8, 200, 9
_SECONDS_A_TURN = 3.0
# So long that the scheduler counts a turn's tips before the other console's turn.
_SECONDS_BETWEEN = 2.5
_PATH = "/serve/active/score"


def against_release(bench: Bench) -> Iterator[Row]:
    release = bench.scratch / "release"
    release.mkdir()
    files = subprocess.check_output(["git", "archive", RELEASE], cwd=Path(__file__).parents[1])
    subprocess.run(["tar", "-x"], input=files, cwd=release, check=True)
    with (
        Console(bench.scratch / "released", workers=1, env={"PYTHONPATH": str(release)}) as released,
        Console(bench.scratch / "ours", workers=1) as ours,
    ):
        theirs, mine = _in_turn(bench, [_Target(released, trial=False), _Target(ours, trial=True)])
    ratio = _median_ratio(mine, theirs)
    yield Row(
        f"scores a second from {_CLIENTS} clients, with a trial running, against the release without one",
        f"{ratio:.2f}× ({median(mine):,.0f} against {median(theirs):,.0f})",
        "at least 2×",
        ratio >= 2,
    )


def by_web_processes(bench: Bench) -> Iterator[Row]:
    counts = (1, 2, 4)
    with PostgresServer() as server, ExitStack() as stack:
        targets = []
        for count in counts:
            env = {"DATABASE_URL": server.create_database(f"web{count}"), "OO_WEB_PROCESSES": str(count)}
            console = stack.enter_context(Console(bench.scratch / f"web{count}", workers=1, env=env))
            targets.append(_Target(console, trial=True))
        rates = _in_turn(bench, targets)
    for count, each in zip(counts, rates, strict=True):
        yield Row(
            f"scores a second on PostgreSQL with OO_WEB_PROCESSES={count}, with a trial running",
            f"{median(each):,.0f} ({_median_ratio(each, rates[0]):.2f}× that of one)",
        )


class _Target:
    """A console whose users have each given a reward."""

    def __init__(self, console: Console, *, trial: bool) -> None:
        self._port, self._token, draw = console.port, token_of(console), Random(0)
        bodies = [score_body(draw, f"user-{n}") for n in range(_USERS)]
        self._requests = [_request(self._token, json.dumps(body)) for body in bodies]
        with closing(Client(self._port, self._token)) as client:
            if trial:
                client.post("/api/v1/trials", TRIAL)
            for body in bodies:
                client.post(_PATH, body)
                client.post(
                    "/serve/active/reward", reward_body(draw, body["user_id"], client.answer["tip_id"])
                )

    def rate(self, seconds: float) -> float:
        start = time.perf_counter()

        def send(lane: int) -> int:
            requests, count = cycle(self._requests[lane::_CLIENTS]), 0
            with socket.create_connection(("127.0.0.1", self._port)) as line, line.makefile("rb") as answers:
                while time.perf_counter() < start + seconds:
                    line.sendall(next(requests))
                    _take_answer(answers)
                    count += 1
            return count

        with ThreadPoolExecutor(_CLIENTS) as pool:
            return sum(pool.map(send, range(_CLIENTS))) / (time.perf_counter() - start)


def _request(token: str, body: str) -> bytes:
    """Written out, since `http.client` would take a good part of the cores that the servers need."""
    headers = f"Host: 127.0.0.1\r\nAuthorization: Bearer {token}\r\nContent-Type: application/json"
    return f"POST {_PATH} HTTP/1.1\r\n{headers}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


def _take_answer(answers: BinaryIO) -> None:
    status, length = answers.readline(), 0
    while header := answers.readline().strip():
        name, _, value = header.partition(b":")
        length = int(value) if name.lower() == b"content-length" else length
    body = answers.read(length)
    if not (status.startswith(b"HTTP/1.1 200") and b"decision_id" in body):
        raise RuntimeError(f"A score was answered with {status!r}: {body[:200]!r}")


def _in_turn(bench: Bench, targets: Sequence[_Target]) -> list[list[float]]:
    rates: list[list[float]] = [[] for _ in targets]
    for _ in bench.repeats(_TURNS):
        for target, found in zip(targets, rates, strict=True):
            found.append(target.rate(_SECONDS_A_TURN))
            time.sleep(_SECONDS_BETWEEN)
    return rates


def _median_ratio(rates: Sequence[float], others: Sequence[float]) -> float:
    return median(one / other for one, other in zip(rates, others, strict=True))
