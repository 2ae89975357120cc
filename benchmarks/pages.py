"""Pages of a real console, over HTTP on loopback. A request is timed until its last byte."""

import html
import math
import re
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from statistics import median, quantiles

from benchmarks.bench import Bench, inside, query, simulate_arguments
from benchmarks.report import Row
from tests.harness.console import Console
from tests.harness.programs import OO_ADMIN, environment, wait_until

_PEOPLE = 50
_POLLED = re.compile(r'hx-get="(/[^"]*)" hx-trigger="every 1s"')


@dataclass(frozen=True)
class Answer:
    """The status is None if no answer came."""

    status: int | None
    text: str
    ms: float


class Visitor:
    """A logged-in person's connection, kept alive as a browser's is."""

    def __init__(self, port: int, cookie: str, token: str = "", timeout: float = 10) -> None:
        self._connection = HTTPConnection("127.0.0.1", port, timeout=timeout)
        self._headers = {"Cookie": cookie} | ({"Authorization": f"Bearer {token}"} if token else {})

    def get(self, path: str, headers: dict[str, str] | None = None) -> Answer:
        start = time.perf_counter()
        try:
            self._connection.request("GET", path, headers=self._headers | (headers or {}))
            response = self._connection.getresponse()
            status, text = response.status, response.read().decode()
        except (OSError, HTTPException) as error:
            self.close()
            status, text = None, repr(error)
        return Answer(status, text, (time.perf_counter() - start) * 1000)

    def open(self, path: str) -> Answer:
        """A page that has to load."""
        answer = self.get(path)
        if answer.status != HTTPStatus.OK:
            raise RuntimeError(f"{path} answered {answer.status}: {answer.text[:200]}")
        return answer

    def close(self) -> None:
        self._connection.close()


def result_page(bench: Bench) -> Iterator[Row]:
    runs = bench.small, bench.big
    paths = [f"/runs/{run.run_id}/" for run in runs]
    (cookie,) = inside(bench.home, "log_in", "1")
    with Console(bench.home) as console, closing(Visitor(console.port, cookie)) as visitor:
        # The first turn warms the server.
        _, *turns = ([visitor.open(path).ms for path in paths] for _ in range(4 if bench.quick else 41))
    small, big = map(median, zip(*turns, strict=True))
    measure = f"result page, {runs[1].n_decisions:,} decisions against {runs[0].n_decisions:,}"
    figure = f"{big / small:.2f}× ({big:.0f} ms and {small:.0f} ms, medians of {len(turns)})"
    yield Row(f"{measure}: time", figure, "at most 1.5×", big / small <= 1.5)
    of_small, of_big = inside(bench.home, "count_queries", *paths)
    yield Row(f"{measure}: queries", f"{of_big} and {of_small}", "a fixed number", of_big == of_small)


def polling(bench: Bench) -> Iterator[Row]:
    """People watch a run from its start, when its page changes most. Their polls are spread over a second."""
    home, seconds = bench.scratch / "polling", 3 if bench.quick else 20
    with Console(home, workers=2) as console:
        cookies = inside(home, "log_in", str(_PEOPLE))
        with _long_run(home) as run_id:
            with closing(Visitor(console.port, cookies[0])) as visitor:
                paths = _polled_paths(visitor.open(f"/runs/{run_id}/").text)
            if not paths:
                raise RuntimeError("The run's page polls nothing.")
            with ThreadPoolExecutor(_PEOPLE * len(paths)) as pool:
                start = time.monotonic()
                polls = [
                    pool.submit(_poll, Visitor(console.port, cookie), path, start + person / _PEOPLE, seconds)
                    for person, cookie in enumerate(cookies)
                    for path in paths
                ]
    answers = [answer for poll in polls for answer in poll.result()]
    errors = sum(answer.status not in (HTTPStatus.OK, HTTPStatus.NO_CONTENT) for answer in answers)
    percentiles = quantiles((answer.ms for answer in answers), n=100, method="inclusive")
    yield Row(
        f"{_PEOPLE} people polling for {seconds} s while both workers are busy",
        f"{errors} errors in {len(answers):,} requests; "
        f"p50 {percentiles[49]:.0f} ms, p99 {percentiles[98]:.0f} ms",
        "no errors",
        errors == 0,
    )


@contextmanager
def _long_run(home: Path) -> Iterator[str]:
    """The id of a run that keeps both workers busy until the block ends. It is left unfinished."""

    def both_busy() -> bool:
        return bool(query(home, "SELECT count(*) >= 2 FROM jobs_step WHERE status = 'running'"))

    command = [*OO_ADMIN, *simulate_arguments(1_000_000, n_rounds=200), "--queue"]
    with subprocess.Popen(command, env=environment(home), stdout=subprocess.PIPE, text=True) as waiter:
        assert waiter.stdout
        run_id = waiter.stdout.readline().strip()
        waiter.terminate()
    wait_until(both_busy, "both workers to be busy")
    yield run_id
    wait_until(both_busy, "both workers to be still busy", timeout=2)


def _poll(visitor: Visitor, path: str, start: float, seconds: int) -> list[Answer]:
    """As htmx does: each second, but not while a request is out, and as the last fragment says."""
    answers = []
    due = start
    with closing(visitor):
        while due < start + seconds:
            time.sleep(max(0, due - time.monotonic()))
            answer = visitor.get(path, {"HX-Request": "true"})
            answers.append(answer)
            if answer.status == HTTPStatus.OK and "/provisional/" in path:
                if not (following := _polled_paths(answer.text)):
                    break
                (path,) = following
            due += math.ceil(time.monotonic() - due)
    return answers


def _polled_paths(page: str) -> list[str]:
    return [html.unescape(path) for path in _POLLED.findall(page)]
