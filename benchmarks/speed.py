"""Decisions a second on one core.

Ours is the wall time of the whole process on a migrated database: start-up, the world, the judge, both
policies, the statistics and storing every event. `benchmarks.rivals` says what is timed of theirs.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import ROUNDS, Bench
from benchmarks.processes import measure, one_core
from benchmarks.report import Row

RIVALS_PYTHON = Path(__file__).parents[1] / ".venv/rivals/bin/python"


def against_rivals(bench: Bench) -> Iterator[Row]:
    run = bench.standard[0]
    ours = run.n_decisions / bench.standard_seconds
    times = sorted(each.process.seconds for each in bench.standard)
    yield Row(
        f"oO Admin, whole process, {run.n_users:,} users × {ROUNDS} rounds × 2 policies",
        f"{ours:,.0f} decisions a second ({bench.standard_seconds:.2f} s, the median of {len(times)}, "
        f"from {times[0]:.2f} to {times[-1]:.2f})",
    )

    n_bursts = 3 if bench.quick else 25
    env = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with one_core():
        rivals = measure([str(RIVALS_PYTHON), "-m", "benchmarks.rivals", str(n_bursts)], env)
    fastest: dict[str, float] = {}
    for rival, version, way, rate in map(json.loads, rivals.output.splitlines()):
        fastest[rival] = max(rate, fastest.get(rival, 0))
        yield Row(f"{rival} {version}, {way}", f"{rate:,.0f} decisions a second (ours is {ours / rate:.1f}×)")

    ratio = ours / fastest["Vowpal Wabbit"]
    target = "at least 25×; the aim is 100×"
    yield Row("decisions a second, against Vowpal Wabbit's fastest way", f"{ratio:.1f}×", target, ratio >= 25)
    yield Row("decisions a second, against MABWiser's fastest way", f"{ours / fastest['MABWiser']:.1f}×")
