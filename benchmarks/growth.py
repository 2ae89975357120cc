"""How time, memory and storage grow with a run."""

from collections.abc import Iterator
from statistics import median

from benchmarks.bench import Bench, Simulated, oo_admin
from benchmarks.processes import Finished
from benchmarks.report import Row

_SAME_MEMORY, _MOST_MB = 1.1, 500


def ten_times_the_users(bench: Bench) -> Iterator[Row]:
    seconds, big = bench.standard_seconds, bench.big
    ratio = big.process.seconds / seconds
    measure = f"ten times the users ({bench.standard[0].n_users:,} to {big.n_users:,})"
    figure = f"{ratio:.1f}× ({seconds:.2f} s to {big.process.seconds:.2f} s)"
    yield Row(f"{measure}: time", figure, "at most 11×", ratio <= 11)
    yield _memory(measure, median(run.process.peak_mb for run in bench.standard), big.process.peak_mb)


def storage(bench: Bench) -> Iterator[Row]:
    run = bench.standard[0]
    each = run.bytes_stored / run.n_decisions
    yield Row(
        f"storage: growth of the database over {run.n_decisions:,} decisions",
        f"{each:.1f} bytes a decision",
        "at most 25",
        each <= 25,
    )


def export(bench: Bench) -> Iterator[Row]:
    # An export holds one shard at a time, and shards reach their full size at 20,000 users.
    small, large = (bench.simulate(bench.size(n_users), n_rounds=10) for n_users in (20_000, 200_000))
    (before, _), (after, n_bytes) = _export(bench, small), _export(bench, large)
    measure = f"export with events ({small.n_decisions:,} to {large.n_decisions:,} decisions)"
    yield _memory(measure, before.peak_mb, after.peak_mb)
    yield Row("the larger export", f"{n_bytes / 1e6:,.0f} MB in {after.seconds:.1f} s")


def _export(bench: Bench, run: Simulated) -> tuple[Finished, int]:
    out = bench.scratch / "result.json"
    process = oo_admin(bench.home, "result", run.run_id, f"--out={out}")
    n_bytes = out.stat().st_size
    out.unlink()
    return process, n_bytes


def _memory(measure: str, before_mb: float, after_mb: float) -> Row:
    return Row(
        f"{measure}: peak memory",
        f"{after_mb / before_mb:.2f}× ({before_mb:.0f} MB to {after_mb:.0f} MB)",
        f"the same (at most {_SAME_MEMORY}×), under {_MOST_MB} MB",
        after_mb <= before_mb * _SAME_MEMORY and max(before_mb, after_mb) < _MOST_MB,
    )
