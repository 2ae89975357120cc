"""Recovery from a clock that ran ahead and has been put back."""

import time
from datetime import datetime
from typing import Any

from django.db.models import Expression, QuerySet

_DAY = 24 * 3600


class JumpWatch:
    """For work that deletes by age, which no correction of the clock could undo."""

    def __init__(self) -> None:
        self._lead, self._doubted_until = time.time() - time.monotonic(), 0.0

    def doubts_the_clock(self) -> bool:
        """True for a day after it jumped ahead by more than a day, as this process saw it."""
        steady = time.monotonic()
        before, self._lead = self._lead, time.time() - steady
        if self._lead - before > _DAY:
            self._doubted_until = steady + _DAY
        return steady < self._doubted_until


def pull_back(
    rows: QuerySet[Any], field: str, *, beyond: datetime | Expression, to: datetime | Expression
) -> None:
    """Replace the times that only a wrong clock could have stored, so that nothing waits for a false date."""
    ahead = rows.filter(**{f"{field}__gt": beyond})
    # Looking first spares SQLite a write lock.
    if ahead.exists():
        ahead.update(**{field: to})
