"""The pages that dig into the big run."""

from collections.abc import Iterator
from contextlib import closing
from statistics import median

from benchmarks.bench import Bench, inside
from benchmarks.pages import Visitor
from benchmarks.report import Row
from tests.harness.console import Console


def first_pages(bench: Bench) -> Iterator[Row]:
    run = bench.big
    last_user, last_round = f"u{run.n_users - 1}", run.n_rounds - 1
    pages = {
        "events, unfiltered": "events/",
        "events, matching nothing": "events/?action=failed",
        "events, in the last shard only": f"events/?user={last_user}",
        "events, by policy, round and action": f"events/?policy=linucb-v1&round={last_round}&action=snooze",
        "users who lost and won most": "users/",
        "the last user's story": f"users/{last_user}/",
    }
    (cookie,) = inside(bench.home, "log_in", "1")
    with Console(bench.home) as console, closing(Visitor(console.port, cookie)) as visitor:
        visitor.open(f"/runs/{run.run_id}/")
        for name, path in pages.items():
            times = [visitor.open(f"/runs/{run.run_id}/{path}").ms for _ in bench.repeats(9)]
            figure = f"{median(times):.0f} ms (slowest of {len(times)}: {max(times):.0f} ms)"
            yield Row(f"{name}, {run.n_decisions:,} decisions", figure, "under 1 s", max(times) < 1000)
