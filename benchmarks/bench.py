"""What the benchmarks share: their sizes, a home, and the runs stored in it."""

import sqlite3
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.processes import Finished, measure, one_core
from tests.harness.programs import OO_ADMIN, environment

ROUNDS = 100
_DEFAULT_POLICIES = 2
_QUICK_DIVISOR = 40


@dataclass(frozen=True)
class Simulated:
    run_id: str
    n_users: int
    n_rounds: int
    process: Finished
    bytes_stored: int

    @property
    def n_decisions(self) -> int:
        return self.n_users * self.n_rounds * _DEFAULT_POLICIES


class Bench:
    """A run is made when it is first asked for, and then reused."""

    def __init__(self, scratch: Path, quick: bool) -> None:
        self.scratch = scratch
        self.quick = quick

    def size(self, full: int) -> int:
        return full // _QUICK_DIVISOR if self.quick else full

    def repeats(self, full: int) -> range:
        return range(1 if self.quick else full)

    @cached_property
    def home(self) -> Path:
        """Migrated, and used once so that the program's files are in the system's cache."""
        home = self.scratch / "home"
        oo_admin(home, "simulate", "--no-events")
        return home

    @cached_property
    def small(self) -> Simulated:
        return self.simulate(self.size(2_000))

    @cached_property
    def standard(self) -> list[Simulated]:
        return [self.simulate(self.size(20_000)) for _ in self.repeats(5)]

    @cached_property
    def big(self) -> Simulated:
        return self.simulate(self.size(200_000))

    @property
    def standard_seconds(self) -> float:
        return median(run.process.seconds for run in self.standard)

    def simulate(self, n_users: int, n_rounds: int = ROUNDS, flags: Sequence[str] = ()) -> Simulated:
        """A whole `oo-admin simulate` process on one core."""
        before = _database_bytes(self.home)
        with one_core():
            process = oo_admin(self.home, *simulate_arguments(n_users, n_rounds), *flags)
        stored = _database_bytes(self.home) - before
        return Simulated(process.output.split()[-1], n_users, n_rounds, process, stored)


def simulate_arguments(n_users: int, n_rounds: int = ROUNDS) -> list[str]:
    return [
        "simulate",
        f"--n-users={n_users}",
        f"--n-rounds={n_rounds}",
        "--tasks-per-round=8",
        "--no-events",
    ]


def oo_admin(home: Path, *arguments: str) -> Finished:
    return measure([*OO_ADMIN, *arguments], environment(home))


def inside(home: Path, *arguments: str) -> list[str]:
    """The lines that a function of `benchmarks.inside` prints."""
    env = environment(home, DJANGO_SETTINGS_MODULE="oo_admin.settings")
    return measure([sys.executable, "-m", "benchmarks.inside", *arguments], env).output.splitlines()


def query(home: Path, sql: str, *parameters: str) -> Any:
    """The first value of the first row."""
    with closing(sqlite3.connect(home / "oo-admin.sqlite3", timeout=20)) as database:
        return database.execute(sql, parameters).fetchone()[0]


def _database_bytes(home: Path) -> int:
    """The file's size once the write-ahead log is folded into it."""
    return int(query(home, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"))
