"""Making many calls at once, with retries. Threads only call; all else happens on the caller's thread."""

import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from queue import Empty, SimpleQueue

from django.conf import settings

from oo_admin.jobs.kinds import JobFailed
from oo_admin.llm.messages import Backend, FailureKind, Question, Reply, timed_out
from oo_admin.llm.usage import Meter
from oo_admin.retries import OUTAGE_LENGTH, FailureStreak, seconds_before_retry

ATTEMPTS = 4
ATTEMPTS_AFTER_TIMEOUT = 2
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 30.0
_SERVER_FAULTS = (FailureKind.REJECTED, FailureKind.MALFORMED)
_TICK_SECONDS = 0.1
# Back ends time out by themselves. This catches one that a trickle of bytes keeps waiting.
_GRACE_SECONDS = 1.0


@dataclass(frozen=True)
class _Call:
    key: str
    attempt: int


class Caller:
    def __init__(self, backend: Backend, meter: Meter) -> None:
        self._backend, self._meter = backend, meter
        self._failures = FailureStreak()
        # A server that is in trouble is left alone by every call, not just the one that it turned away.
        self._quiet_until = 0.0

    def call_all(
        self,
        questions: Mapping[str, Question],
        on_reply: Callable[[str, Reply], None],
        tick: Callable[[], None],
    ) -> None:
        """Give each question's last reply to `on_reply` as it arrives. `tick` comes often, and may raise."""
        waiting = deque(_Call(key, 1) for key in questions)
        under_way = _CallsUnderWay(self._backend)
        # Once there is a reason to stop, calls under way are still seen to their end: they are paid for.
        reason = ""
        while under_way or (waiting and not reason):
            while waiting and not reason and under_way.has_room and time.monotonic() >= self._quiet_until:
                call = waiting.popleft()
                if self._meter.reserve_call(is_retry=call.attempt > 1):
                    under_way.start(call, questions[call.key])
                else:
                    reason = (
                        f"The job reached its cap of {settings.OO_LLM_MAX_CALLS:,} calls to the model. "
                        "An operator can raise OO_LLM_MAX_CALLS, and a retry then goes on from here."
                    )
            for call, reply in under_way.arrivals():
                if _may_repeat(reply, call.attempt):
                    waiting.appendleft(_Call(call.key, call.attempt + 1))
                    wait = seconds_before_retry(
                        FIRST_WAIT_SECONDS, call.attempt, reply.retry_after, LONGEST_WAIT_SECONDS
                    )
                    self._quiet_until = max(self._quiet_until, time.monotonic() + wait)
                else:
                    on_reply(call.key, reply)
                    reason = reason or self._reason_to_stop(reply)
            tick()
        if reason:
            raise JobFailed(reason)

    def _reason_to_stop(self, reply: Reply) -> str:
        failure = reply.failure
        if failure is None or not (reply.passing or reply.fatal or failure.kind in _SERVER_FAULTS):
            self._failures.reset()
            return ""
        if reply.fatal or failure.kind is FailureKind.UNREACHABLE:
            return failure.message
        if not self._failures.add_failure():
            return ""
        return f"The model's server failed {OUTAGE_LENGTH} questions in a row. {failure.message}"


def _may_repeat(reply: Reply, attempt: int) -> bool:
    if reply.failure is None or not reply.passing:
        return False
    return attempt < (ATTEMPTS_AFTER_TIMEOUT if reply.failure.kind is FailureKind.TIMEOUT else ATTEMPTS)


class _CallsUnderWay:
    """The calls under way. Their threads are daemons, so that a call that hangs cannot hold the process."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._deadlines: dict[_Call, float] = {}
        self._arrived: SimpleQueue[tuple[_Call, Reply | Exception]] = SimpleQueue()

    def __len__(self) -> int:
        return len(self._deadlines)

    @property
    def has_room(self) -> bool:
        return len(self) < int(settings.OO_LLM_CONCURRENCY)

    def start(self, call: _Call, question: Question) -> None:
        self._deadlines[call] = time.monotonic() + settings.OO_LLM_TIMEOUT + _GRACE_SECONDS
        threading.Thread(
            target=self._call_backend, args=[call, question], name="model call", daemon=True
        ).start()

    def arrivals(self) -> list[tuple[_Call, Reply]]:
        """The calls that have ended, after a short wait for one."""
        ended: dict[_Call, Reply] = {}
        try:
            while True:
                call, outcome = self._arrived.get(block=not ended, timeout=_TICK_SECONDS)
                if isinstance(outcome, Exception):
                    raise outcome
                if self._deadlines.pop(call, None):
                    ended[call] = outcome
        except Empty:
            pass
        for call, deadline in list(self._deadlines.items()):
            if time.monotonic() > deadline:
                del self._deadlines[call]
                ended[call] = timed_out(settings.OO_LLM_TIMEOUT, passing=False)
        return list(ended.items())

    def _call_backend(self, call: _Call, question: Question) -> None:
        try:
            self._arrived.put((call, self._backend.call(question)))
        except Exception as error:
            self._arrived.put((call, error))
