"""A real `oo-admin up`."""

import re
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from tests.harness.programs import OO_ADMIN, environment, oo_admin, wait_until


class Console:
    """Use as `with Console(home) as console`, or call `start` and `stop`. It can be started again.

    With `password=None` the console makes one up, and `password` then holds what it printed.
    """

    def __init__(
        self, home, *, password="a-password-for-tests", workers=2, host="127.0.0.1", port=0, env=None
    ):
        self.home = Path(home)
        self.password = password
        self.port = port
        self.env = environment(home, OO_ADMIN_PASSWORD=password or "") | (env or {})
        self._flags = [f"--workers={workers}", f"--host={host}"]

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()

    def start(self):
        self.home.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=self.home, prefix="up-", suffix=".log", delete=False) as log:
            self._log = Path(log.name)
            self.process = subprocess.Popen(
                [*OO_ADMIN, "up", f"--port={self.port}", *self._flags],
                env=self.env,
                cwd=self.home,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            announcement = wait_until(self._announcement, "the console to start")
        except BaseException:
            self.stop()
            raise
        self.url, self.port = announcement[1], int(announcement[2])
        if printed := re.search(r"shown only once: (\S+)", self.output):
            self.password = printed[1]
        return self

    def _announcement(self):
        assert self.process.poll() is None, f"The console exited:\n{self.output}"
        return re.search(r"running at (http://\S+:(\d+))/", self.output)

    def stop(self, how=signal.SIGTERM):
        """Signal `up` and return its exit status."""
        self.process.send_signal(how)
        try:
            return self.process.wait(timeout=30)
        finally:
            self.process.kill()

    @property
    def output(self):
        """Standard output and error since the last start."""
        return self._log.read_text()

    def run(self, *arguments, **options):
        """Run another `oo-admin` command against this console's database and broker."""
        return oo_admin(*arguments, home=self.home, env=self.env, **options)

    def tree(self):
        """`up` and all its descendants, as `psutil.Process`."""
        root = psutil.Process(self.process.pid)
        return [root, *root.children(recursive=True)]

    def child(self, name):
        """The `web`, `worker` or `beat` process, or None while it is down."""
        for process in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                if process.cmdline()[len(OO_ADMIN) :][:1] == [name]:
                    return process
        return None


def still_running(processes):
    running = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                running.append(process)
    return running
