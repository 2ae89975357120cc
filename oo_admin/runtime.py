"""Process-wide settings that make array work and start-up quicker. They change no result."""

import atexit
import ctypes
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune_process() -> None:
    """Call it before numpy is imported."""
    # Work is spread over processes, so threads inside the numeric libraries would only contend.
    # Arrow sizes its pool for computing by OMP_NUM_THREADS.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "ARROW_IO_THREADS"):
        os.environ.setdefault(variable, "1")

    # Imports make many objects that last and little garbage, and nothing needs collecting at exit.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)

    # glibc would hand each round's arrays back to the kernel, and the next round would fault them in again.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 64 << 20)


@contextmanager
def lasting_objects() -> Iterator[None]:
    """What is made in here is never searched for garbage, then or later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
