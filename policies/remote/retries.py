"""Which failed calls are tried again, and after how long."""

from oo_admin.retries import seconds_before_retry
from policies.remote.call_log import CallFault

ATTEMPTS = 4
LONGEST_WAIT_SECONDS = 2.0


def may_repeat(
    kind: CallFault, status: int | None, retry_after: str, attempt: int, changes_state: bool
) -> bool:
    # A bare 503 does not show that the request was turned away: a proxy may send one after passing it on.
    turned_away = status in (408, 429) or (status == 503 and bool(retry_after))
    if kind is CallFault.UNREACHABLE or turned_away:
        return True
    if changes_state:
        return False
    if kind is CallFault.TIMEOUT:
        return attempt == 1
    return kind is CallFault.DROPPED or (status or 0) >= 500


def seconds_to_wait(kind: CallFault, attempt: int, retry_after: str) -> float:
    # A service that is restarting needs longer than one that stumbled.
    first = 0.25 if kind is CallFault.UNREACHABLE else 0.05
    return seconds_before_retry(first, attempt, retry_after, LONGEST_WAIT_SECONDS)
