"""A shell command that reads the prompt on standard input and writes the answer on standard output."""

import os
import selectors
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from subprocess import DEVNULL, PIPE, Popen

from oo_admin.errors import InvalidInput
from oo_admin.llm.messages import Failure, FailureKind, Question, Reply, timed_out
from oo_admin.llm.safe_text import excerpt
from oo_admin.text import decode

MAX_OUTPUT_BYTES = 1_000_000
_KEPT_ERROR_BYTES = 8_000
_TICK_SECONDS = 0.05
# The console's own secrets. A command may be an agent that does what a task's title tells it to.
_WITHHELD = {
    "OO_SECRET_KEY",
    "OO_ENCRYPTION_KEY",
    "OO_OLD_ENCRYPTION_KEY",
    "OO_ADMIN_PASSWORD",
    "OO_OIDC_CLIENT_SECRET",
    "OO_EMAIL_URL",
    "DATABASE_URL",
    "REDIS_URL",
    "POSTGRES_PASSWORD",  # Compose hands on all of .env.
}


class CommandBackend:
    def __init__(self, command: str, seconds: float) -> None:
        self._command, self._seconds = command, seconds
        self._lock = threading.Lock()
        self._groups: set[_Group] = set()
        self._closed = False

    def call(self, question: Question) -> Reply:
        try:
            with self._started(question) as (process, group):
                return self._outcome(process, group)
        except OSError as error:
            return Reply(
                failure=Failure(FailureKind.COMMAND_FAILED, f"The command cannot start: {error.strerror}.")
            )

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for group in self._groups:
                group.end()

    @contextmanager
    def _started(self, question: Question) -> Iterator[tuple[Popen[bytes], "_Group"]]:
        env = {name: value for name, value in os.environ.items() if name not in _WITHHELD}
        # A file, unlike a pipe, takes a prompt of any length from a command that never reads it.
        with tempfile.TemporaryFile() as prompt:
            prompt.write(f"{question.system}\n\n{question.prompt}".strip().encode(errors="replace") + b"\n")
            prompt.seek(0)
            with self._lock:
                if self._closed:
                    raise InterruptedError(0, "the work was stopped")
                group = _Group()
                self._groups.add(group)
                process = Popen(
                    self._command,
                    shell=True,
                    stdin=prompt,
                    stdout=PIPE,
                    stderr=PIPE,
                    env={**env, **question.env},
                    process_group=group.id,
                )
        with process:
            try:
                yield process, group
            finally:
                group.end()
                # In case it has moved to a group of its own.
                process.kill()
                with self._lock:
                    self._groups.discard(group)

    def _outcome(self, process: Popen[bytes], group: "_Group") -> Reply:
        assert process.stdout
        assert process.stderr
        output, errors = bytearray(), bytearray()
        deadline = time.monotonic() + self._seconds
        with selectors.DefaultSelector() as pipes:
            pipes.register(process.stdout, selectors.EVENT_READ, output)
            pipes.register(process.stderr, selectors.EVENT_READ, errors)
            while pipes.get_map():
                # What it left in the background would hold the pipes open.
                if exited := process.poll() is not None:
                    group.end()
                ready = pipes.select(_TICK_SECONDS)
                if exited and not ready:
                    break
                for pipe, _ in ready:
                    if piece := os.read(pipe.fd, 65_536):
                        pipe.data.extend(piece)
                    else:
                        pipes.unregister(pipe.fileobj)
                del errors[:-_KEPT_ERROR_BYTES]
                if len(output) > MAX_OUTPUT_BYTES:
                    message = f"The command wrote more than {MAX_OUTPUT_BYTES:,} bytes."
                    return Reply(failure=Failure(FailureKind.CUT_OFF, message))
                if time.monotonic() > deadline:
                    return timed_out(self._seconds, passing=False)
        try:
            status = process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            return timed_out(self._seconds, passing=False)
        return Reply(
            _text(output), self._failure(status, errors.decode(errors="replace")) if status else None
        )

    def _failure(self, status: int, errors: str) -> Failure:
        ending = f"exited with status {status}" if status > 0 else f"was killed by signal {-status}"
        # Some shells quote the whole line when they cannot parse it.
        said = excerpt(errors.replace(self._command, "[command]") if " " in self._command else errors, True)
        return Failure(FailureKind.COMMAND_FAILED, f"The command {ending}{f': {said}' if said else '.'}")


class _Group:
    """A process group whose leader kills it when its input closes, as it does even if we are killed."""

    def __init__(self) -> None:
        self._leader = Popen(
            "trap '' HUP INT TERM; read line; kill -9 0",
            shell=True,
            stdin=PIPE,
            stdout=DEVNULL,
            stderr=DEVNULL,
            process_group=0,
        )
        self.id = self._leader.pid
        self._lock = threading.Lock()

    def end(self) -> None:
        with self._lock:
            # Until the leader is waited for, no other group can have its id.
            if self._leader.returncode is None:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self.id, signal.SIGKILL)
                self._leader.communicate()


def _text(data: bytearray) -> str:
    try:
        return decode(bytes(data))
    except InvalidInput:
        return data.decode(errors="replace")
