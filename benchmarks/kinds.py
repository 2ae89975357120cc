"""What other kinds of run cost, against the default scenario and policies."""

from collections.abc import Iterator
from statistics import median

from benchmarks.bench import Bench, oo_admin
from benchmarks.report import Row

_KINDS = {
    "a trained policy in place of linucb-v1": ("--policies", "egreedy-v1", "trained"),
    "declared features (commute)": ("--scenario=commute",),
    "users with memory (backlog)": ("--scenario=backlog",),
}


def against_default(bench: Bench) -> Iterator[Row]:
    n_users = bench.size(40_000)
    oo_admin(bench.home, "policy", "train", "trained", "--run", bench.simulate(2_000).run_id)
    for kind, flags in _KINDS.items():
        pairs = [(bench.simulate(n_users), bench.simulate(n_users, flags=flags)) for _ in bench.repeats(3)]
        ratio = median(own.process.seconds / plain.process.seconds for plain, own in pairs)
        last = pairs[-1][1]
        size = last.bytes_stored / last.n_decisions
        figure = f"{ratio:.2f}× the time, {size:.1f} bytes a decision, {last.process.peak_mb:.0f} MB"
        yield Row(f"{kind}, {n_users:,} users", figure, "at most 25 bytes", size <= 25)
