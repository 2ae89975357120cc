"""Decisions a second on one core.

Ours is the wall time of the whole process on a migrated database: start-up, the world, the judge, both
policies, the statistics and storing every event. `benchmarks.rivals` says what is timed of theirs.
"""

import json
import os
from collections.abc import Iterator
from operator import truediv
from pathlib import Path
from statistics import median

from benchmarks.bench import ROUNDS, Bench
from benchmarks.processes import measure, one_core
from benchmarks.report import Row

RIVALS_PYTHON = Path(__file__).parents[1] / ".venv/rivals/bin/python"
_PEER = "Vowpal Wabbit"
# Users, how many times, and the least ratio wanted.
_SIZES = ((20_000, 9, 20), (200_000, 5, 30))


def against_rivals(bench: Bench) -> Iterator[Row]:
    for rival, way, rate in _rates(bench):
        yield Row(f"{rival}, {way}", f"{rate:,.0f} decisions a second")
    for n_users, times, wanted in _SIZES:
        runs, peers = [], []
        for _ in bench.repeats(times):
            runs.append(bench.simulate(bench.size(n_users)))
            peers.append(max(rate for _, _, rate in _rates(bench, _PEER)))
        ours = [run.n_decisions / run.process.seconds for run in runs]
        ratio, pairs = median(ours) / median(peers), sorted(map(truediv, ours, peers))
        yield Row(
            f"oO Admin, whole process, {runs[0].n_users:,} users × {ROUNDS} rounds × 2 policies",
            f"{median(ours):,.0f} decisions a second, {runs[0].n_decisions / median(ours):.2f} s, "
            f"{max(run.process.peak_mb for run in runs):.0f} MB",
        )
        yield Row(
            f"against {_PEER}'s fastest way at {median(peers):,.0f} a second, medians of {len(runs)} in turn",
            f"{ratio:.1f}× (pairs from {pairs[0]:.1f}× to {pairs[-1]:.1f}×)",
            f"at least {wanted}×",
            ratio >= wanted,
        )


def _rates(bench: Bench, *only: str) -> list[tuple[str, str, float]]:
    """Each rival with its version, its way, and its decisions a second."""
    env = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    n_bursts = 3 if bench.quick else 101 if only else 25
    with one_core():
        rivals = measure([str(RIVALS_PYTHON), "-m", "benchmarks.rivals", str(n_bursts), *only], env)
    lines = map(json.loads, rivals.output.splitlines())
    return [(f"{rival} {version}", way, rate) for rival, version, way, rate in lines]
