"""Telling a service that is down from one that fails now and then."""

from oo_admin.retries import OUTAGE_LENGTH, FailureStreak
from policies.remote.call_log import CallFault
from policies.remote.client import CallFailed

_NO_CONTACT = (CallFault.UNREACHABLE, CallFault.TIMEOUT, CallFault.NOT_ALLOWED)
# A wrong path, or a proxy with nothing behind it.
_NOBODY_THERE = (*range(300, 400), 404, 405, 502, 503, 504)


class ServiceDown(Exception):
    """Going on is pointless. The message names the URL."""


class OutageWatch:
    """It sees each call of a batch as it ends, after its retries. One sign of life clears the batch."""

    def __init__(self) -> None:
        self._failures = FailureStreak()

    def begin(self, at_once: int, scoring: bool) -> None:
        self._at_once, self._scoring, self._alive = at_once, scoring, False

    def note_life(self) -> None:
        self._alive = True
        self._failures.reset()

    def is_down_after(self, failure: CallFailed) -> bool:
        if not (self._is_out_of_reach(failure) or self._may_be_absent(failure)):
            self.note_life()
        # Calls that hang end last and together, however many others were answered.
        if self._alive:
            return False
        return self._failures.add_failure(self._at_once if self._is_out_of_reach(failure) else OUTAGE_LENGTH)

    def _is_out_of_reach(self, failure: CallFailed) -> bool:
        return failure.kind in _NO_CONTACT or (self._scoring and failure.kind is CallFault.DENIED)

    def _may_be_absent(self, failure: CallFailed) -> bool:
        return self._scoring and (
            failure.kind is CallFault.DROPPED or failure.exchange.status in _NOBODY_THERE
        )
