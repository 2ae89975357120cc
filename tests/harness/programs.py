"""Running `oo-admin` and other programs."""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

OO_ADMIN = [sys.executable, "-P", "-m", "oo_admin"]


def environment(home, **settings):
    """This process's environment, without any console settings but the given ones."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("OO_")}
    # Otherwise a test that is under way at 02:00 UTC would meet the first schedule's runs.
    return {**inherited, "OO_HOME": str(home), "OO_FIRE_SCHEDULES": "0", **settings}


def oo_admin(*arguments, home, env=None, cwd=None, timeout=120):
    """Run a command to its end in `home`, with `env` added, and return the `CompletedProcess`."""
    return subprocess.run(
        [*OO_ADMIN, *map(str, arguments)],
        env=environment(home) | (env or {}),
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=timeout,
    )


def require(program):
    """The program's path. Where it is absent the test is skipped, except in CI, where it fails."""
    # Debian keeps PostgreSQL's server programs off the PATH.
    folders = [*os.get_exec_path(), *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"))[::-1])]
    if path := shutil.which(program, path=os.pathsep.join(folders)):
        return path
    if os.environ.get("CI"):
        pytest.fail(f"{program} is not installed, and CI may not skip the tests that need it")
    pytest.skip(f"{program} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, what, timeout=60, pause=0.02):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            pytest.fail(f"Waited {timeout} s for {what}")
        time.sleep(pause)
    return value
