"""A million logged decisions, from a file into the database."""

import sys
from collections.abc import Iterator

from benchmarks.bench import Bench
from benchmarks.processes import measure
from benchmarks.report import Row
from tests.harness.programs import environment

_FILES = {
    "plain.csv": "CSV, 15 columns",
    "plain.jsonl": "JSON Lines, 15 columns",
    "plain.parquet": "Parquet, 15 columns",
    "ids.csv": "CSV, with 8 candidates' ids as well",
    "tips.parquet": "Parquet, with 8 candidates' ids and features as well",
}


def million_rows(bench: Bench) -> Iterator[Row]:
    """Each figure is of one whole process, which stores the upload, guesses the mapping and does the job."""
    n_rows = bench.size(1_000_000)
    env = environment(bench.home, DJANGO_SETTINGS_MODULE="oo_admin.settings")
    for name, description in _FILES.items():
        path = bench.scratch / name
        measure([sys.executable, "-m", "benchmarks.log_files", str(path), str(n_rows)], env)
        process = measure([sys.executable, "-m", "benchmarks.inside", "import_log", str(path)], env)
        yield Row(
            f"import of {n_rows:,} decisions: {description} ({path.stat().st_size / 1e6:.0f} MB)",
            f"{process.seconds:.1f} s, {process.peak_mb:.0f} MB",
            "under 30 s and 1 GB",
            process.seconds < 30 and process.peak_mb < 1_000,
        )
        path.unlink()
