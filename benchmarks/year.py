"""A year of traffic, on each database: what it takes to store, and how quickly its pages answer."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from uuid import uuid4

from benchmarks.bench import Bench
from benchmarks.pages import Visitor
from benchmarks.processes import measure
from benchmarks.report import Row
from benchmarks.served_requests import HABITS, token_of
from tests.harness.console import Console
from tests.harness.postgres_server import PostgresServer
from tests.harness.programs import OO_ADMIN, environment

_DECISIONS, _DECISIONS_A_USER = 5_000_000, 50
_USUAL = next(iter(HABITS))
_MOST_BYTES, _MOST_MS, _MOST_GROWTH = 400, 300, 1.5
_TURNS = 15


@dataclass(frozen=True)
class Filled:
    home: Path
    env: dict[str, str]
    bytes_a_decision: float

    def run(self, module: str, *arguments: str) -> str:
        env = environment(self.home, DJANGO_SETTINGS_MODULE="oo_admin.settings", **self.env)
        return measure([sys.executable, "-m", module, *arguments], env).output.strip()


def databases() -> Iterator[tuple[str, PostgresServer | None]]:
    yield "SQLite", None
    with PostgresServer() as server:
        yield "PostgreSQL", server


def filled(bench: Bench, server: PostgresServer | None, n_decisions: int, habits: str = _USUAL) -> Filled:
    """A new database with one run, and so many decisions spread over a year."""
    name = f"year_{uuid4().hex}"
    home, env = bench.scratch / name, {"DATABASE_URL": server.create_database(name)} if server else {}
    measure([*OO_ADMIN, "simulate", "--no-events"], environment(home, **env))
    sizes = str(n_decisions), str(n_decisions // _DECISIONS_A_USER)
    return Filled(home, env, float(Filled(home, env, 0).run("benchmarks.served_log", *sizes, habits)))


def decision_size(bench: Bench) -> Iterator[Row]:
    for database, server in databases():
        for habits in HABITS:
            size = filled(bench, server, bench.size(100_000), habits).bytes_a_decision
            yield Row(f"{database}: a decision, {habits}", f"{size:.0f} bytes")


def pages(bench: Bench) -> Iterator[Row]:
    """The smaller log has a tenth of the users, over the same year."""
    n = bench.size(_DECISIONS)
    for database, server in databases():
        small, large = filled(bench, server, n // 10), filled(bench, server, n)
        size = large.bytes_a_decision
        measured = f"{database}: one of {n:,} decisions, with its indexes"
        yield Row(measured, f"{size:.0f} bytes", f"at most {_MOST_BYTES}", size <= _MOST_BYTES)
        yield from timed(bench, database, small, large)


def timed(bench: Bench, database: str, small: Filled, large: Filled) -> Iterator[Row]:
    with ExitStack() as stack:
        callers = []
        for each in (small, large):
            console = stack.enter_context(Console(each.home, workers=1, env=each.env))
            cookie = each.run("benchmarks.inside", "log_in", "1")
            visitor = Visitor(console.port, cookie, token_of(console), timeout=60)
            callers.append(stack.enter_context(closing(visitor)))
        quick, slow = _paths()
        for path in (*quick, *slow):
            # The first turn warms the servers.
            turns = range(1 + len(bench.repeats(_TURNS if path in quick else 3)))
            _, *taken = ([caller.open(path).ms for caller in callers] for _ in turns)
            tenth, whole = map(median, zip(*taken, strict=True))
            growth = median(whole / tenth for tenth, whole in taken)
            measured = f"{database}: `{path}`", f"{whole:.0f} ms, {growth:.2f}× its {tenth:.0f} ms at a tenth"
            target = f"under {_MOST_MS} ms, at most {_MOST_GROWTH}×"
            yield Row(*measured, target, whole < _MOST_MS and growth <= _MOST_GROWTH)


def _paths() -> tuple[list[str], list[str]]:
    """The second list has what no index serves."""
    day, start = (datetime.now(UTC).date() - timedelta(days=days) for days in (250, 365))
    of_both = ["", "user_id=user-100007", "policy=random", "policy=oracle", "simulated=true"]
    of_log = [
        *of_both,
        *(f"reward={state}" for state in ("joined", "waiting", "alone", "undelivered")),
        *("fallbacks=true", "note=not_logged", "note=new_level", f"day={day}"),
        *(f"policy=random&{other}" for other in (f"day={day}", "reward=undelivered", "note=not_logged")),
    ]
    searches = ["q=user-100007", "q=nowhere"]
    quick = [
        *(f"/serving/log/?{query}" for query in (*of_log, *searches, "page=20", "sort=created_at")),
        *(f"/serving/users/?{query}" for query in (*of_both, *searches)),
        *(f"/api/v1/served-decisions?{query}" for query in of_log),
        *(f"/api/v1/user-states?{query}" for query in of_both),
        *("/live/", f"/live/?start={start}", "/trials/1/", "/", "/status/"),
    ]
    slow = [
        *("/serving/log/?q=nowhere&everywhere=on", "/api/v1/served-decisions?q=nowhere"),
        *("/serving/log/?sort=-reward", "/serving/users/?sort=-pulls", "/policies/egreedy-v1/"),
    ]
    return quick, slow
