"""The real work of a run, traced, and with the fault that a drill asks for. See `tests.drills.faults`."""

import json
import os
import signal
import time
from contextlib import suppress
from pathlib import Path

from oo_admin.jobs.lease import LeaseLost
from simulations.runs.work import RunWork

FOLDER = Path(os.environ["DRILL_FOLDER"])
FAULTY_SHARD = int(os.environ["DRILL_SHARD"])


class FaultyRunWork(RunWork):
    def perform(self, lease):
        _trace(lease, "began")
        try:
            save = super().perform(lease)
        except LeaseLost:
            _trace(lease, "interrupted")
            raise
        _trace(lease, "computed")
        return _with_fault(lease, save) if lease.index >= FAULTY_SHARD else save


def _with_fault(lease, save):
    """Faults strike between computing and saving, where a mistake would lose or double events."""
    order = FOLDER / str(lease.job_id)
    with suppress(FileNotFoundError):
        if not order.exists():
            (FOLDER / "next").rename(order)
    try:
        fault = order.read_text()
    except FileNotFoundError:
        return save

    if fault == "hold":
        _trace(lease, "held")
        while order.exists():
            time.sleep(0.02)
        _trace(lease, "released")
    elif lease.index != FAULTY_SHARD:
        pass
    elif fault == "raise":
        raise ZeroDivisionError("a drill")
    elif fault == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    elif fault == "hang once":
        order.unlink()
        _trace(lease, "hung")
        time.sleep(3600)
    elif fault == "freeze while saving":
        order.unlink()

        def save_and_freeze():
            save()
            _trace(lease, "froze")
            os.kill(os.getpid(), signal.SIGSTOP)

        return save_and_freeze
    return save


def _trace(lease, what):
    line = {
        "run": str(lease.job_id),
        "shard": lease.index,
        "what": what,
        "pid": os.getpid(),
        "at": time.time(),
    }
    with (FOLDER / "trace").open("a") as trace:
        trace.write(json.dumps(line) + "\n")
