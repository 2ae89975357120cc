"""Two workers against one: two real consoles, warmed, take the same run in turns."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median
from uuid import UUID

from benchmarks.bench import Bench, oo_admin, query, simulate_arguments
from benchmarks.report import Row
from tests.harness.console import Console


def two_against_one(bench: Bench) -> Iterator[Row]:
    n_users = bench.size(80_000)
    homes = bench.scratch / "one-worker", bench.scratch / "two-workers"
    with Console(homes[0], workers=1), Console(homes[1], workers=2):
        for home in homes:
            _job_seconds(home, bench.size(20_000))
        turns = [[_job_seconds(home, n_users) for home in homes] for _ in bench.repeats(3)]
    one, two = map(median, zip(*turns, strict=True))
    yield Row(
        f"two workers against one, through Celery, {n_users:,} users",
        f"{one / two:.2f}× ({one:.2f} s and {two:.2f} s, medians of {len(turns)})",
        "at least 1.7×",
        one / two >= 1.7,
    )


def _job_seconds(home: Path, n_users: int) -> float:
    """From the claim of the first shard to the stored result, by the database's clock."""
    run_id = UUID(oo_admin(home, *simulate_arguments(n_users), "--queue").output.split()[0])
    sql = "SELECT (julianday(finished_at) - julianday(started_at)) * 86400 FROM jobs_job WHERE id = ?"
    return float(query(home, sql, run_id.hex))
