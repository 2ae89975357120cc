"""How long to wait before trying again, and when failures amount to an outage."""

import random
import time
from contextlib import suppress
from datetime import timedelta
from email.utils import parsedate_to_datetime
from typing import TypeVar

# After this many failures in a row, a server counts as down.
OUTAGE_LENGTH = 8
# More would overflow a timedelta.
_MOST_DOUBLINGS = 20

_Wait = TypeVar("_Wait", float, timedelta)


def backoff(first: _Wait, attempt: int) -> _Wait:
    """The wait after a failed attempt: `first` after attempt 1, and twice as long after each later one."""
    return first * 2.0 ** min(attempt - 1, _MOST_DOUBLINGS)


def seconds_before_retry(first: float, attempt: int, retry_after: str, longest: float) -> float:
    """A backoff with jitter, or what the server's `Retry-After` header asks for if that is longer."""
    return min(max(backoff(first, attempt) * random.uniform(1, 1.5), _seconds_asked(retry_after)), longest)


def _seconds_asked(retry_after: str) -> float:
    with suppress(ValueError):
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0


class FailureStreak:
    """A server's failures in a row. The caller decides which failures count."""

    def __init__(self) -> None:
        self._length = 0

    def reset(self) -> None:
        self._length = 0

    def add_failure(self, limit: int = OUTAGE_LENGTH) -> bool:
        """Whether that makes it an outage. A `limit` can only bring that sooner."""
        self._length += 1
        return self._length >= min(limit, OUTAGE_LENGTH)
