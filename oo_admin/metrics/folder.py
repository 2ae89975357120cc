"""Where a web server's processes keep their counts, so that any of them can report the sum."""

import os
import tempfile
from pathlib import Path

VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_IN_MEMORY = Path("/dev/shm")


def new_folder() -> str:
    """Call it before anything imports prometheus_client, which reads the variable once."""
    # The files are mapped, so a write on a full disk would kill the process that is answering a score.
    parent = _IN_MEMORY if os.access(_IN_MEMORY, os.W_OK) else None
    os.environ[VARIABLE] = folder = tempfile.mkdtemp(prefix="oo-admin-metrics-", dir=parent)
    return folder


def open_files(folder: str) -> None:
    """Call it as a process is forked. Open files outlast a cleaner that removes the folder."""
    from oo_admin.metrics.middleware import ENDPOINTS, REQUESTS

    Path(folder).mkdir(mode=0o700, exist_ok=True)
    # The library opens a new process's files at its first count, and a failure there fails the request.
    REQUESTS.labels(ENDPOINTS[0], 200).inc(0)
