"""Run the chosen benchmarks and print one Markdown table. Progress goes to standard error."""

import os
import sys
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import (
    busy,
    explorer,
    forests,
    graduation,
    growth,
    importing,
    kinds,
    off_policy,
    pages,
    remote,
    served_export,
    serving,
    speed,
    throughput,
    training,
    tuning,
    workers,
    year,
)
from benchmarks.bench import Bench
from benchmarks.report import Row, report

BENCHMARKS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "speed": speed.against_rivals,
    "workers": workers.two_against_one,
    "users": growth.ten_times_the_users,
    "storage": growth.storage,
    "kinds": kinds.against_default,
    "page": pages.result_page,
    "explorer": explorer.first_pages,
    "polling": pages.polling,
    "remote": remote.against_serial,
    "export": growth.export,
    "import": importing.million_rows,
    "served-export": served_export.each_format,
    "serving": serving.scoring,
    "trial": serving.trial,
    "throughput": throughput.against_release,
    "web-processes": throughput.by_web_processes,
    "busy": busy.beside_other_work,
    "year": year.pages,
    "decision-size": year.decision_size,
    "training": training.gap_closed,
    "training-memory": training.memory,
    "tuning": tuning.default_cycle,
    "tuning-findings": tuning.findings,
    "off-policy": off_policy.million_rows,
    "forest": forests.single_fits,
    "forest-calibration": forests.calibrated_experiments,
    "forest-null": forests.false_graduations,
    "forest-graduation": graduation.outcome_families,
    "forest-simulated": forests.calibrated_simulations,
}
# These take many minutes each.
ONLY_WHEN_NAMED = (
    "served-export",
    "throughput",
    "web-processes",
    "busy",
    "year",
    "decision-size",
    "training",
    "training-memory",
    "tuning-findings",
    "forest-calibration",
    "forest-null",
    "forest-graduation",
    "forest-simulated",
)


def main() -> None:
    parser = ArgumentParser(prog="make bench", description=__doc__)
    choices = f"{', '.join(BENCHMARKS)} (default: all but {', '.join(ONLY_WHEN_NAMED)})"
    parser.add_argument("names", nargs="*", metavar="NAME", help=choices)
    parser.add_argument("--quick", action="store_true", help="small sizes, only to see that it all runs")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in BENCHMARKS]:
        parser.error(f"There is no benchmark named '{unknown[0]}'. Choose from {', '.join(BENCHMARKS)}.")

    # With these set, the runs would land in a real console's database and queue.
    for variable in ("DATABASE_URL", "REDIS_URL"):
        os.environ.pop(variable, None)

    rows: list[Row] = []
    with TemporaryDirectory(prefix="oo-bench-") as scratch:
        bench = Bench(Path(scratch), options.quick)
        try:
            for name in options.names or [each for each in BENCHMARKS if each not in ONLY_WHEN_NAMED]:
                start = time.monotonic()
                rows.extend(BENCHMARKS[name](bench))
                print(f"{name}: {time.monotonic() - start:.0f} s", file=sys.stderr)
        finally:
            print(report(rows, options.quick))


if __name__ == "__main__":
    main()
