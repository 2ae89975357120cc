"""The database on a small file system that really fills up. Mounting one takes root."""

import re
import subprocess
import tempfile
import time
from itertools import repeat
from pathlib import Path

import pytest

from tests.drills.runs import N_SHARDS, Visitor
from tests.drills.stacks import Distributed, Embedded
from tests.harness.postgres_server import PostgresServer
from tests.harness.programs import wait_until
from tests.harness.redis_server import RedisServer

pytestmark = pytest.mark.drill

ALL_ATTEMPTS_SECONDS = 12


@pytest.fixture
def disk():
    with tempfile.TemporaryDirectory(prefix="oo-admin-disk-") as folder:
        mount = subprocess.run(
            ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", folder], capture_output=True
        )
        if mount.returncode:
            pytest.skip(f"cannot mount a tmpfs: {mount.stderr.decode()}")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture(params=["embedded", "distributed"])
def stack(request, tmp_path, disk):
    if request.param == "embedded":
        with Embedded(tmp_path, home=disk) as running:
            yield running
        return
    with PostgresServer() as postgres, RedisServer(tmp_path) as broker:
        database = postgres.create_database("small", folder=disk / "tables")
        with Distributed(tmp_path, database, broker) as running:
            yield running


def fill(path):
    with path.open("wb", buffering=0) as ballast, pytest.raises(OSError, match="No space left"):
        ballast.writelines(repeat(bytes(4096)))


def test_a_full_disk_leaves_earlier_runs_whole(stack, disk, start_run, undisturbed, within):
    earlier = start_run()
    assert earlier.result() == undisturbed
    visitor = Visitor(stack)

    run = start_run("hold")
    run.wait_until_held()
    fill(disk / "ballast")
    run.release()
    wait_until(lambda: len(run.trace("released")) == 2, "the workers to try to save their shards")
    time.sleep(ALL_ATTEMPTS_SECONDS)
    assert run.job("steps_done") < N_SHARDS
    assert earlier.id in visitor.get(f"/runs/{earlier.id}/")
    assert earlier.stored_result() == undisturbed

    (disk / "ballast").unlink()
    freed_at = time.time()
    # Where there was room to record the failures, they have used up the attempts.
    if run.wait_for_end() == "failed":
        assert re.search("disk is full|No space left", run.job("error"))
        visitor.press("retry", run)
    assert run.wait_for_end() == "done", run.log()
    within(30, time.time() - freed_at, "done")
    assert len(run.shards_begun()) > N_SHARDS
    assert run.stored_result() == undisturbed
    assert earlier.stored_result() == undisturbed
