"""Taking turns at SQLite's one write lock."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

# A writer that finds the lock taken sleeps and tries again, each time for longer, but never longer than this.
_LONGEST_RETRY_SECONDS = 0.1


@contextmanager
def giving_way() -> Iterator[None]:
    """Put it around each of many writes in a row. Afterwards it leaves the lock free for those who waited.

    SQLite keeps no queue, so a loop that takes the lock again at once would shut out everyone else.
    """
    began = time.monotonic()
    yield
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        time.sleep(min(2 * (time.monotonic() - began), 2 * _LONGEST_RETRY_SECONDS))
