"""A large decision log, out of the database in each format."""

import sys
from collections.abc import Iterator

from benchmarks.bench import Bench, oo_admin
from benchmarks.processes import measure
from benchmarks.report import Row
from tests.harness.programs import environment


def each_format(bench: Bench) -> Iterator[Row]:
    """Each figure is of one whole process, which starts the console and takes the download."""
    n, inside = bench.size(500_000), [sys.executable, "-m", "benchmarks.inside"]
    # A home of its own, since so many decisions would slow the other benchmarks' pages.
    oo_admin(home := bench.scratch / "served", "simulate", "--no-events")
    env = environment(home, DJANGO_SETTINGS_MODULE="oo_admin.settings")
    measure([*inside, "store_served", str(n)], env)
    for format in ("parquet", "jsonl", "dsjson"):
        process = measure([*inside, "export_served", format], env)
        yield Row(
            f"export of {n:,} served decisions as {format} ({int(process.output) / 1e6:,.0f} MB)",
            f"{n / process.seconds:,.0f} a second, {process.peak_mb:.0f} MB",
            "under 500 MB",
            process.peak_mb < 500,
        )
