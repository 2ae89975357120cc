"""A default tuning cycle, as a whole `oo-admin tune` process on one core."""

from collections.abc import Iterator

from benchmarks.bench import Bench, oo_admin
from benchmarks.processes import one_core
from benchmarks.report import Row

_TARGET_SECONDS = 30


def default_cycle(bench: Bench) -> Iterator[Row]:
    home = bench.home
    smaller = ["--n-users=100"] if bench.quick else []
    for policy in ("random",) if bench.quick else ("random", "egreedy-v1"):
        with one_core():
            process = oo_admin(home, "tune", f"--policy={policy}", *smaller)
        yield Row(
            f"a default tuning cycle for {policy}, whole process",
            f"{process.seconds:.1f} s, {process.peak_mb:.0f} MB",
            f"under {_TARGET_SECONDS} s",
            process.seconds < _TARGET_SECONDS,
        )
