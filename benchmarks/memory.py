"""What it costs that users remember."""

from collections.abc import Iterator
from statistics import median

from benchmarks.bench import Bench
from benchmarks.report import Row


def against_forgetting(bench: Bench) -> Iterator[Row]:
    n_users = 2_000 if bench.quick else 40_000
    pairs = [[bench.simulate(n_users, scenario=name) for name in ("default", "backlog")] for _ in range(3)]
    ratio = median(remembering.process.seconds / plain.process.seconds for plain, remembering in pairs)
    yield Row(f"time, backlog against default, {n_users:,} users", f"{ratio:.2f}×", "at most 3×", ratio <= 3)
    last = pairs[-1][1]
    yield Row(
        "growth of the database with a backlog", f"{last.bytes_stored / last.n_decisions:.1f} bytes a round"
    )
