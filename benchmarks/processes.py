"""The time and memory of a whole process."""

import os
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import TemporaryFile


@dataclass(frozen=True)
class Finished:
    seconds: float
    peak_mb: float
    output: str


def measure(command: Sequence[str], env: Mapping[str, str]) -> Finished:
    """Wall time from start to exit, and peak resident memory. Raises unless the process succeeds."""
    with TemporaryFile("w+") as output, TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=errors)
        # Linux counts this process's own peak into the child's, so this one imports neither numpy nor Django.
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(f"{' '.join(command)} exited with {process.returncode}:\n{errors.read()}")
        return Finished(seconds, usage.ru_maxrss * 1024 / 1e6, output.read())


@contextmanager
def one_core() -> Iterator[None]:
    """Processes started in here are pinned to one core, always the same."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
