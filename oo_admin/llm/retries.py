"""Making many calls at once, with retries. Threads only call; all else happens on the caller's thread."""

import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from queue import Empty, SimpleQueue

from django.conf import settings

from oo_admin.jobs.kinds import JobFailed
from oo_admin.llm.messages import Backend, Failure, FailureKind, Question, Reply, timed_out
from oo_admin.llm.usage import Meter
from oo_admin.retries import OUTAGE_LENGTH, seconds_before_retry

ATTEMPTS = 4
ATTEMPTS_AFTER_TIMEOUT = 2
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 65.0
# Providers count calls and tokens by the minute, so a rate limit is waited out for longer than that.
RATE_LIMIT_SECONDS = 70.0
_TOKEN_GROWTH = 4
_SERVER_FAULTS = (FailureKind.REJECTED, FailureKind.MALFORMED, FailureKind.TIMEOUT)
_TICK_SECONDS = 0.1
# Back ends time out by themselves. This catches one that a trickle of bytes keeps waiting.
_GRACE_SECONDS = 1.0


@dataclass(frozen=True)
class _Call:
    key: str
    max_tokens: int
    attempt: int = 1
    # Of the attempts before it: those that met a fault, and those that met a rate limit.
    faults: int = 0
    rate_limits: int = 0
    seconds_limited: float = 0.0
    # The attempt before it that was cut off at a lower limit, if there was one.
    cut_off: Reply | None = None


class Caller:
    def __init__(self, backend: Backend, meter: Meter) -> None:
        self._backend, self._meter = backend, meter
        # The latest question failed in a way that could be the start of an outage.
        self.is_failing = False
        # A server that is in trouble is left alone by every call, not just the one that it turned away.
        self._quiet_until = 0.0

    def call_all(
        self,
        questions: Mapping[str, Question],
        on_reply: Callable[[str, Reply], None],
        tick: Callable[[], None],
    ) -> None:
        """Give each question's last reply to `on_reply` as it arrives. `tick` comes often, and may raise."""
        waiting = deque(_Call(key, question.max_tokens) for key, question in questions.items())
        under_way = _CallsUnderWay(self._backend)
        # Once there is a reason to stop, calls under way are still seen to their end: they are paid for.
        reason = ""
        while under_way or (waiting and not reason):
            while waiting and not reason and under_way.has_room and time.monotonic() >= self._quiet_until:
                call = self._with_limit(waiting.popleft())
                if self._meter.reserve_call(is_retry=call.attempt > 1):
                    under_way.start(call, replace(questions[call.key], max_tokens=call.max_tokens))
                else:
                    reason = (
                        f"The job reached its cap of {settings.OO_LLM_MAX_CALLS:,} calls to the model. "
                        "An operator can raise OO_LLM_MAX_CALLS, and a retry then goes on from here."
                    )
            for call, reply in under_way.arrivals():
                if again := self._next_attempt(call, reply):
                    self._meter.count_tokens(reply)
                    waiting.appendleft(replace(again, attempt=call.attempt + 1))
                    continue
                if call.cut_off and reply.failure is None:
                    self._meter.keep_token_limit(call.max_tokens)
                last = _explained(call, reply)
                on_reply(call.key, last)
                reason = reason or self._reason_to_stop(last)
            tick()
        if reason:
            self._meter.end_streak()
            raise JobFailed(reason)

    def _with_limit(self, call: _Call) -> _Call:
        wanted = max(call.max_tokens, self._meter.token_limit)
        return replace(call, max_tokens=min(wanted, settings.OO_LLM_MAX_TOKENS))

    def _next_attempt(self, call: _Call, reply: Reply) -> _Call | None:
        if reply.refused_field:
            self._meter.keep_refused_field(reply.refused_field)
            return call
        if reply.hit_limit and call.max_tokens < settings.OO_LLM_MAX_TOKENS:
            return replace(call, max_tokens=call.max_tokens * _TOKEN_GROWTH, cut_off=reply)
        if reply.failure is None or not reply.passing:
            return None
        if reply.failure.kind is FailureKind.RATE_LIMITED:
            if call.seconds_limited >= RATE_LIMIT_SECONDS:
                return None
            waited = call.seconds_limited + self._keep_quiet(call.rate_limits + 1, reply)
            return replace(call, rate_limits=call.rate_limits + 1, seconds_limited=waited)
        faults = call.faults + 1
        if faults >= (ATTEMPTS_AFTER_TIMEOUT if reply.failure.kind is FailureKind.TIMEOUT else ATTEMPTS):
            return None
        self._keep_quiet(faults, reply)
        return replace(call, faults=faults)

    def _keep_quiet(self, attempt: int, reply: Reply) -> float:
        wait = seconds_before_retry(FIRST_WAIT_SECONDS, attempt, reply.retry_after, LONGEST_WAIT_SECONDS)
        self._quiet_until = max(self._quiet_until, time.monotonic() + wait)
        return wait

    def _reason_to_stop(self, reply: Reply) -> str:
        failure = reply.failure
        if failure is None or not (
            reply.passing or reply.fatal or reply.hit_limit or failure.kind in _SERVER_FAULTS
        ):
            self.is_failing = False
            self._meter.end_streak()
            return ""
        self.is_failing = True
        if reply.fatal or failure.kind in (FailureKind.UNREACHABLE, FailureKind.RATE_LIMITED):
            return failure.message
        if not self._meter.lengthen_streak():
            return ""
        return f"The model's server failed {OUTAGE_LENGTH} questions in a row. {failure.message}"


def _explained(call: _Call, reply: Reply) -> Reply:
    """A question's last reply, with what the operator can do if the limit on tokens was its trouble."""
    if reply.hit_limit:
        message = (
            f"The answer was cut off at {call.max_tokens:,} tokens, thinking included. "
            "An operator can raise OO_LLM_MAX_TOKENS."
        )
        return replace(reply, failure=Failure(FailureKind.CUT_OFF, message))
    if call.cut_off and reply.failure and reply.failure.kind is FailureKind.REJECTED and not reply.fatal:
        message = (
            f"The answer was cut off, and a limit of {call.max_tokens:,} tokens was refused. An operator "
            f"can set OO_LLM_MAX_TOKENS to the most that the model takes. {reply.failure.message}"
        )
        return Reply(call.cut_off.text, Failure(FailureKind.CUT_OFF, message), hit_limit=True)
    return reply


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
