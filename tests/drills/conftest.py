import time
from contextlib import ExitStack, closing
from itertools import count

import pytest

from tests.drills.runs import FLAGS, QueuedRun, comparable
from tests.drills.stacks import Distributed, Embedded
from tests.harness.postgres_server import PostgresServer
from tests.harness.programs import oo_admin
from tests.harness.redis_server import RedisServer

_numbers = count()


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The drills' run, done in one process without workers or injected code."""
    home = tmp_path_factory.mktemp("undisturbed")
    done = oo_admin("simulate", *FLAGS, f"--out={home}/result.json", home=home)
    assert done.returncode == 0, done.stderr
    result = comparable(home / "result.json")
    assert len(result["events"]) == 2000 * 4 * 2
    return result


@pytest.fixture(scope="session")
def postgres():
    with PostgresServer() as server:
        yield server


@pytest.fixture(scope="module", params=["distributed", "embedded"])
def stack(request, tmp_path_factory):
    """Shared by a module's drills. The module's `SETTINGS` are added to its environment."""
    folder = tmp_path_factory.mktemp(request.param)
    settings = getattr(request.module, "SETTINGS", {})
    if request.param == "embedded":
        with Embedded(folder, **settings) as running:
            yield running
    else:
        database = request.getfixturevalue("postgres").create_database(f"drill{next(_numbers)}")
        with RedisServer(folder) as broker, Distributed(folder, database, broker, **settings) as running:
            yield running


@pytest.fixture
def start_run(stack):
    with ExitStack() as runs:

        def start(fault=None, flags=FLAGS):
            if fault:
                stack.faults.arm(fault)
            return runs.enter_context(closing(QueuedRun(stack, flags)))

        yield start


@pytest.fixture
def within(request):
    """Checks a promised time, and prints the measured one: `make drills ARGS=-rP` shows it."""

    def check(promised, seconds, what):
        print(f"{request.node.name}: {what} after {seconds:.1f} s")
        assert seconds < promised

    return check


@pytest.fixture
def recovers(undisturbed, within):
    """Work has resumed when the whole run is done, which takes under a second more."""

    def check(run, since):
        assert run.wait_for_end() == "done", run.log()
        within(30, time.time() - since, "done")
        assert run.result() == undisturbed

    return check
