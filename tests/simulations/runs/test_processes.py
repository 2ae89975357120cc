"""The commands as real programs, with real workers."""

import json
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.harness.console import Console
from tests.harness.programs import OO_ADMIN, environment, oo_admin, wait_until

FOUR_SHARDS = ["--n-users=1000", "--n-rounds=4", "--policies", "egreedy-v1", "thompson-v1"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("commands")


@pytest.fixture(scope="module")
def local_file(home):
    out = home / "local.json"
    done = oo_admin("simulate", *FOUR_SHARDS, "--out", out, home=home, env={"PYTHONHASHSEED": "1"})
    assert done.returncode == 0, done.stderr
    assert "Simulating" in done.stderr
    return out


def statuses(home):
    with closing(sqlite3.connect(home / "oo-admin.sqlite3")) as database:
        return [status for (status,) in database.execute("SELECT status FROM jobs_job ORDER BY created_at")]


def is_past_its_first_shard(home):
    with closing(sqlite3.connect(home / "oo-admin.sqlite3")) as database:
        return database.execute("SELECT 1 FROM jobs_job WHERE status = 'running' AND steps_done").fetchone()


@pytest.mark.drill
@pytest.mark.parametrize("workers", [1, 2])
def test_workers_with_another_hash_salt_give_the_same_result(local_file, workers, tmp_path):
    out = tmp_path / "queued.json"
    with Console(tmp_path / "home", workers=workers, env={"PYTHONHASHSEED": str(1 + workers)}) as console:
        done = console.run("simulate", *FOUR_SHARDS, "--queue", "--out", out)
    assert done.returncode == 0, done.stderr
    queued, local = json.loads(out.read_text()), json.loads(local_file.read_text())
    assert done.stdout.splitlines()[0] == queued["run_id"]
    differing = {name for name in local if local[name] != queued[name]}
    assert differing <= {"run_id", "started_at", "finished_at"}


def test_result_writes_the_same_file_again(home, local_file, tmp_path):
    run_id, out = json.loads(local_file.read_text())["run_id"], tmp_path / "again.json"
    assert oo_admin("result", run_id, "--out", out, home=home).returncode == 0
    assert out.read_bytes() == local_file.read_bytes()


@pytest.mark.parametrize("flag", ["--n-users=many", "--n-rounds=10001"])
def test_bad_input_exits_2_without_a_traceback(home, flag):
    done = oo_admin("simulate", flag, home=home)
    assert (done.returncode, done.stdout) == (2, "")
    assert flag.partition("=")[0] in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr


@pytest.mark.usefixtures("local_file")
def test_ctrl_c_cancels_the_run_and_writes_no_file(home, tmp_path):
    command = [*OO_ADMIN, "simulate", "--n-users=200000", "--n-rounds=200", f"--out={tmp_path}/out.json"]
    with subprocess.Popen(
        command,
        env=environment(home),
        stderr=subprocess.PIPE,
        text=True,
        # A test run that was started in the background hands down an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            # Under `-m`, Python ends by the signal if it lands while an import is building a dataclass.
            wait_until(lambda: is_past_its_first_shard(home), "the run to get going")
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert (process.returncode, statuses(home)[-1]) == (130, "cancelled")
    assert "Traceback" not in errors
    assert not list(tmp_path.iterdir())
