"""Taking turns at SQLite's one write lock."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper

# A writer that finds the lock taken sleeps and tries again, each time for longer, but never longer than this.
_LONGEST_RETRY_SECONDS = 0.1


def leave_checkpoints_to_others(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """For the signal `connection_created`.

    Whoever commits once SQLite's log has 1,000 pages folds it in, and waits for the disk. With a higher
    limit here, that is nearly always the scheduler or a worker, and not a score.
    """
    if connection.vendor == "sqlite":
        connection.connection.execute("PRAGMA wal_autocheckpoint=16000")


@contextmanager
def without_wiping() -> Iterator[None]:
    """For deleting large values that are not private, which some builds of SQLite would fill with zeros."""
    if connection.vendor != "sqlite":
        yield
        return
    with connection.cursor() as cursor:
        (usual,) = cursor.execute("PRAGMA secure_delete").fetchone()
        cursor.execute("PRAGMA secure_delete=OFF")
        try:
            yield
        finally:
            cursor.execute(f"PRAGMA secure_delete={('OFF', 'ON', 'FAST')[usual]}")


@contextmanager
def giving_way() -> Iterator[None]:
    """Put it around each of many writes in a row. Afterwards it leaves the lock free for those who waited.

    SQLite keeps no queue, so a loop that takes the lock again at once would shut out everyone else.
    """
    began = time.monotonic()
    yield
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        time.sleep(min(2 * (time.monotonic() - began), 2 * _LONGEST_RETRY_SECONDS))
