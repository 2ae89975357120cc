"""Serving goes on, on SQLite, whatever staff are doing."""

import re
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import pairwise

import httpx
import pytest

from oo_admin.processes.lanes import STAFF_THREADS
from oo_admin.processes.transfers import BUSY, TRANSFERS
from tests.drills.staff import LONG_LIST, N_ROWS, database, fill_long_list, logged_in
from tests.harness.console import Console
from tests.harness.programs import wait_until
from tests.harness.serving import score_body

pytestmark = pytest.mark.drill

WEB_PROCESSES = 2


@pytest.fixture(scope="module")
def console(tmp_path_factory):
    with Console(tmp_path_factory.mktemp("home"), workers=1) as running:
        fill_long_list(running)
        yield running


@pytest.fixture(scope="module")
def score(console):
    """Each call has a connection of its own, so that both web processes get some."""
    options = {"auth": ("", console.run("token", "admin").stdout.strip()), "headers": {"Connection": "close"}}
    with httpx.Client(base_url=console.url, timeout=15, trust_env=False, **options) as http:
        yield lambda: http.post("/serve/score", json=score_body()).raise_for_status()


def test_paused_downloads_leave_serving_pages_and_the_write_ahead_log_alone(console, score):
    with logged_in(console, console.url) as staff:
        with ExitStack() as paused:
            downloads = [paused.enter_context(staff.stream("GET", LONG_LIST)) for _ in range(24)]
            begun = [each for each in downloads if each.status_code == 200]
            assert TRANSFERS <= len(begun) <= TRANSFERS * WEB_PROCESSES
            refusals = {(each.status_code, each.read().decode()) for each in downloads if each not in begun}
            assert refusals == {(503, BUSY)}

            for _ in range(10):
                score()
            page = staff.get("/runs/").raise_for_status().text
            staff.head(re.search(r'/static/[^"]+', page)[0]).raise_for_status()
            with database(console) as connection:
                # An open read would keep the log from being emptied.
                connection.execute("PRAGMA busy_timeout = 200")
                checkpoint = "PRAGMA wal_checkpoint(TRUNCATE)"
                wait_until(lambda: connection.execute(checkpoint).fetchone()[0] == 0, "a checkpoint", 30)
            assert begun[0].read().count(b"\n") == N_ROWS + 1

        def all_begin():
            with ExitStack() as again:
                more = [again.enter_context(staff.stream("GET", LONG_LIST)) for _ in range(TRANSFERS)]
                return all(each.status_code == 200 for each in more)

        wait_until(all_begin, "abandoned downloads to give their places back", pause=0.5)


def test_serving_answers_while_every_thread_of_the_staff_is_held(console, score):
    with ExitStack() as stalled:
        for _ in range(2 * STAFF_THREADS * WEB_PROCESSES):
            client = stalled.enter_context(socket.create_connection(("127.0.0.1", console.port)))
            client.sendall(b"GET /runs/ HTTP/1.1\r\n")
        for _ in range(10):
            score()


def test_scores_are_stored_between_the_deletions_of_prune(console, score):
    n_batches = 200
    done = console.run("simulate", "--n-users=10", "--n-rounds=1")
    assert done.returncode == 0, done.stderr
    with database(console) as connection, ThreadPoolExecutor(1) as pool:
        columns = [row[1] for row in connection.execute("PRAGMA table_info(runs_shard)")]
        copied = ", ".join(f'"{name}"' for name in columns if name not in ("id", "index"))
        for index in range(1, n_batches):
            shard = connection.execute(
                f'INSERT INTO runs_shard ("index", {copied}) SELECT ?, {copied} FROM runs_shard LIMIT 1',
                [index],
            ).lastrowid
            connection.execute(
                "INSERT INTO runs_eventbatch (shard_id, parquet) VALUES (?, zeroblob(2000000))", [shard]
            )
        pruning, left = pool.submit(console.run, "prune", "--older-than=0"), [n_batches]
        while not pruning.done():
            score()
            left += connection.execute("SELECT count(*) FROM runs_eventbatch").fetchone()
    assert "Pruned the events of 1 run" in pruning.result().stdout
    waited_for = max(before - after for before, after in pairwise([*left, 0]))
    print(f"The slowest score waited for {waited_for} of {n_batches} deletions.")
    assert waited_for < n_batches / 4
