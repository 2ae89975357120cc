"""Evaluating policies on a log of a million decisions that is already in memory."""

import sys
import time
import tracemalloc
from collections.abc import Iterator

import django

from benchmarks.bench import Bench
from benchmarks.processes import measure
from benchmarks.report import Row
from tests.harness.programs import environment

_ROUNDS = 50


def million_rows(bench: Bench) -> Iterator[Row]:
    n_users = bench.size(20_000)
    env = environment(bench.home, DJANGO_SETTINGS_MODULE="oo_admin.settings")
    for line in measure([sys.executable, "-m", __name__, str(n_users)], env).output.splitlines():
        policy, figure = line.split("\t")
        yield Row(f"evaluation of {policy} on {n_users * _ROUNDS:,} decisions", figure)


def _measure(n_users: int) -> None:
    django.setup()
    from simulations.logs.evaluation.evaluate import evaluate
    from tests.harness.logs import engine_log
    from tests.harness.off_policy import UNIFORM, policy_target

    log = engine_log("random", n_users, _ROUNDS)
    for target in (UNIFORM, policy_target("priority-first"), policy_target("linucb-v2")):
        start = time.process_time()
        evaluate(log, target)
        seconds = time.process_time() - start
        tracemalloc.start()
        evaluate(log, target)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{target.label}\t{seconds:.1f} CPU s, {peak / 1e6:.0f} MB beside the log")


if __name__ == "__main__":
    _measure(int(sys.argv[1]))
