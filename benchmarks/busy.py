"""Score's p99 while other work is under way, against that of the same console just before."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from http import HTTPStatus
from http.client import HTTPConnection
from itertools import cycle
from random import Random
from statistics import quantiles
from threading import Event
from uuid import uuid4

from benchmarks.bench import Bench
from benchmarks.report import Row
from benchmarks.served_requests import Client, score_body, token_of
from benchmarks.year import Filled, databases, filled
from tests.harness.console import Console
from tests.harness.programs import OO_ADMIN, wait_until

_PER_SECOND, _SECONDS, _TURNS = 50, 8, 3
_USERS = 200
_RETENTION = {"OO_DECISION_RETENTION_DAYS": "30", "DJANGO_SETTINGS_MODULE": "oo_admin.settings"}
_LARGE_RUN = {"n_users": 1_000_000, "n_rounds": 100}

# While it is open, work is under way. It gives a function that says whether that is still so.
Work = AbstractContextManager[Callable[[], bool]]


def beside_other_work(bench: Bench) -> Iterator[Row]:
    for database, server in databases():
        yield from timed(bench, database, filled(bench, server, bench.size(500_000)))


def timed(bench: Bench, database: str, log: Filled) -> Iterator[Row]:
    """With one web process, so that an export always shares the scores'."""
    with Console(log.home, env=log.env | {"OO_WEB_PROCESSES": "1"}) as console:
        stage = _Stage(console, seconds=1 if bench.quick else _SECONDS)
        with closing(stage.client):
            stage.scores(lambda: True)
            for name, work in stage.kinds_of_work().items():
                idle, busy = [], []
                for _ in bench.repeats(_TURNS):
                    idle += stage.scores(lambda: True)
                    with work() as goes_on:
                        busy += stage.scores(goes_on)
                before, during = (quantiles(each, n=100, method="inclusive")[98] for each in (idle, busy))
                yield Row(
                    f"{database}: score's p99 during {name}",
                    f"{during / before:.2f}× ({during:.0f} ms against {before:.0f} ms, {len(busy):,} scores)",
                    "at most 2×",
                    during / before <= 2,
                )


class _Stage:
    def __init__(self, console: Console, seconds: int) -> None:
        self._console, self._seconds, self._token = console, seconds, token_of(console)
        self.client, draw = Client(console.port, self._token), Random(0)
        bodies = (score_body(draw, f"user-{100_000 + n}") for n in range(_USERS))
        self._payloads = cycle([json.dumps(body).encode() for body in bodies])
        self._runs: list[str] = []

    def kinds_of_work(self) -> dict[str, Callable[[], Work]]:
        """In order, since the events that are exported and pruned are the runs'."""
        return {
            "a large run": partial(self._job, "runs", lambda: _LARGE_RUN),
            "a training": partial(
                self._job, "trainings", lambda: {"name": f"t{uuid4().hex}", "served": True}
            ),
            "an export of decisions": partial(self._download, "/api/v1/served-decisions/export"),
            "an export of events": self._export_of_events,
            "a prune of events": self._prune_of_events,
            "a prune of decisions": self._prune_of_decisions,
        }

    def scores(self, goes_on: Callable[[], bool]) -> list[float]:
        """They are due at a steady rate, and one that has to wait for the last is timed from then."""
        start, taken, late = time.perf_counter(), [], 0.0
        for n in range(1, self._seconds * _PER_SECOND + 1):
            taken.append(1000 * late + self.client.post("/serve/active/score", next(self._payloads)))
            if n > 1 and not goes_on():
                break
            late = max(0.0, -(left := start + n / _PER_SECOND - time.perf_counter()))
            time.sleep(max(0.0, left))
        return taken

    def _start(self, kind: str, body: object) -> str:
        self.client.post(f"/api/v1/{kind}", body)
        return f"/api/v1/{kind}/{self.client.answer['id']}"

    def _status(self, path: str) -> str:
        self.client.get(path)
        return str(self.client.answer["status"])

    @contextmanager
    def _job(self, kind: str, body: Callable[[], object]) -> Iterator[Callable[[], bool]]:
        path = self._start(kind, body())
        wait_until(lambda: self._status(path) != "queued", "the job to begin", pause=0.2)
        yield lambda: True
        if self._status(path) == "running":
            self.client.post(f"{path}/cancel", {})
        elif self._seconds == _SECONDS:
            raise RuntimeError(f"{path} ended before the scores did.")
        # Workers notice within a second.
        time.sleep(2)

    def _finished_run(self) -> str:
        path = self._start("runs", {"n_users": 12_500 * self._seconds, "n_rounds": 100})
        wait_until(lambda: self._status(path) == "done", "the run to end", timeout=600, pause=0.5)
        return path

    def _export_of_events(self) -> Work:
        self._runs = self._runs or [self._finished_run()]
        return self._download(f"{self._runs[0]}/events.csv")

    def _prune_of_events(self) -> Work:
        self._finished_run()
        return self._command(*OO_ADMIN, "prune", "--older-than=0")

    def _prune_of_decisions(self) -> Work:
        """The scheduler's chore, at its pace, in a process that has the setting."""
        chore = "simulations.privacy.retention.drop_expired"
        return self._command(sys.executable, "-m", "benchmarks.inside", "repeat_chore", chore, **_RETENTION)

    @contextmanager
    def _download(self, path: str) -> Iterator[Callable[[], bool]]:
        enough = Event()

        def take() -> None:
            with closing(HTTPConnection("127.0.0.1", self._console.port, timeout=120)) as connection:
                connection.request("GET", path, headers={"Authorization": f"Bearer {self._token}"})
                if (response := connection.getresponse()).status != HTTPStatus.OK:
                    raise RuntimeError(f"{path} answered {response.status}: {response.read()[:200]!r}")
                while response.read1(2**20) and not enough.is_set():
                    pass

        with ThreadPoolExecutor(1) as pool:
            taking = pool.submit(take)
            try:
                yield taking.running
            finally:
                enough.set()
            taking.result()
        # The server stops at its next chunk.
        time.sleep(2)

    @contextmanager
    def _command(self, *command: str, **env: str) -> Iterator[Callable[[], bool]]:
        with subprocess.Popen(command, env=self._console.env | env, stdout=subprocess.DEVNULL) as process:
            try:
                yield lambda: process.poll() is None
            finally:
                process.terminate()
