"""Keeps child processes running, and leaves none behind."""

import logging
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from threading import Event
from types import FrameType

from oo_admin.commands import WorkFailed

logger = logging.getLogger(__name__)

# All in seconds.
POLL = 0.05
GRACE = 4.0
FIRST_BACKOFF = 0.5
LONGEST_BACKOFF = 10.0
STEADY_AFTER = 30.0

# Leads a child's process group, and kills the group when its input closes. That happens however the
# supervisor ends, kill -9 included, and works even if the child is frozen or has children of its own.
_GUARD = ["/bin/sh", "-c", "trap '' HUP INT TERM; read -r _; kill -s KILL 0"]


class Child:
    """An `oo-admin` command in a process group of its own, out of reach of the terminal's Ctrl-C."""

    def __init__(self, *arguments: str, descriptors: Sequence[int] = ()) -> None:
        self.name = arguments[0]
        self._command = [sys.executable, "-P", "-m", "oo_admin", *arguments]
        self._descriptors = descriptors
        self._backoff = FIRST_BACKOFF
        self._restart_at: float | None = None

    def start(self) -> None:
        self._guard = subprocess.Popen(_GUARD, stdin=subprocess.PIPE, process_group=0)
        self._process = subprocess.Popen(
            self._command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=self._descriptors,
            process_group=self._guard.pid,
        )
        self._started_at = time.monotonic()
        self._restart_at = None

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    @property
    def ending(self) -> str:
        status = self._process.returncode
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        return f"The {self.name} process {how}"

    def revive(self) -> None:
        """Take the next step towards running again: clear up, wait, or start."""
        now = time.monotonic()
        if self._restart_at is None:
            self.kill()
            if now - self._started_at > STEADY_AFTER:
                self._backoff = FIRST_BACKOFF
            logger.warning("%s. Restarting it in %g s.", self.ending, self._backoff)
            self._restart_at = now + self._backoff
            self._backoff = min(2 * self._backoff, LONGEST_BACKOFF)
        elif now >= self._restart_at:
            self.start()

    def ask_to_stop(self) -> None:
        self._process.terminate()

    def kill(self) -> None:
        if self._guard.returncode is None:
            self._guard.communicate()
        self._process.kill()
        self._process.wait()


class Supervisor:
    def __init__(self, children: Sequence[Child]) -> None:
        self._children = children
        self._stop_requests = 0

    def run(self, ready: Event) -> None:
        """Run until told to stop. A child that dies before `ready` is set fails the start instead."""
        signal.signal(signal.SIGINT, self._request_stop)
        signal.signal(signal.SIGTERM, self._request_stop)
        for child in self._children:
            child.start()
        try:
            while not self._stop_requests:
                for child in self._children:
                    if child.alive:
                        continue
                    if not ready.is_set():
                        raise WorkFailed(f"{child.ending} while the console was starting.")
                    child.revive()
                time.sleep(POLL)
        finally:
            self._stop()

    def _request_stop(self, number: int, frame: FrameType | None) -> None:
        self._stop_requests += 1

    def _stop(self) -> None:
        """Give steps under way a moment to finish, unless asked a second time."""
        for child in self._children:
            child.ask_to_stop()
        deadline = time.monotonic() + GRACE
        while any(child.alive for child in self._children):
            if self._stop_requests > 1 or time.monotonic() > deadline:
                break
            time.sleep(POLL)
        for child in self._children:
            child.kill()
