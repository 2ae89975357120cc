"""Calls to a policy service, one at a time: score, reward and stats for one user."""

import json
import threading
import time
import uuid
from typing import Any, NamedTuple, Self, TypeVar
from urllib.parse import quote

import httpx
from pydantic import ValidationError

from oo_admin.errors import one_line
from oo_admin.outbound import HostNotAllowed, Line, Response, ResponseTooLarge
from policies.remote import retries
from policies.remote.call_log import CallFault, CallLog, Exchange, FailedExchange, Latency
from policies.remote.service import HIDDEN, Service
from policies.remote.wire import (
    Context,
    Receipt,
    ScoreAnswer,
    ServiceAnswer,
    StatsAnswer,
    Tip,
    reward_body,
    score_body,
)

SIMULATED = {"X-OO-Simulated": "1"}

_LONGEST_TEXT = 3000
_SHAPES: dict[type[ServiceAnswer], str] = {
    ScoreAnswer: '{"tip_id": "t1", "score": 0.4}',
    Receipt: '{"ok": true}',
    StatsAnswer: '{"pulls": 1, "cumulative_reward": 1.0}',
}

_JSON = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False)

_Answer = TypeVar("_Answer", bound=ServiceAnswer)


class _Request(NamedTuple):
    method: str
    url: httpx.URL
    headers: dict[str, str]
    content: bytes = b""


def _post(url: httpx.URL, body: dict[str, Any], headers: dict[str, str]) -> _Request:
    return _Request("POST", url, headers | {"Content-Type": "application/json"}, _JSON.encode(body).encode())


class CallFailed(Exception):
    """Nothing in it holds credentials. The message says what to put right."""

    def __init__(self, kind: CallFault, message: str, exchange: Exchange) -> None:
        super().__init__(message)
        self.kind, self.message, self.exchange = kind, message, exchange

    @property
    def sample(self) -> FailedExchange:
        return FailedExchange(message=self.message, **self.exchange.model_dump())


class ClientClosed(Exception):
    pass


class PolicyClient:
    """For one thread, over one connection that it keeps open. Every call can raise `CallFailed`."""

    def __init__(self, service: Service) -> None:
        self.service = service
        # Latency and retries. Whether a failure counts is for the caller to say.
        self.log = CallLog()
        headers = {"Accept": "application/json"}
        if service.authorization:
            headers["Authorization"] = service.authorization
        self._score_url, self._reward_url = httpx.URL(self._url("score")), httpx.URL(self._url("reward"))
        self._line = Line(self._score_url, service.settings.timeout_seconds, headers)
        self._closed = threading.Event()
        self._request: _Request
        self._response: Response | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Another thread may call this, to end a call that is under way."""
        self._closed.set()
        self._line.close()

    def score(self, user_id: str, context: Context, tips: list[Tip], retry: bool = True) -> ScoreAnswer:
        """The pick is one of the `tips`."""
        return self.send_score(score_body(user_id, context, tips), SIMULATED, retry)

    def reward(self, user_id: str, context: Context, tip: Tip, reward: float, retry: bool = True) -> None:
        headers = SIMULATED | {"Idempotency-Key": uuid.uuid4().hex}
        self.send_reward(reward_body(user_id, context, tip, reward), headers, retry)

    def stats(self, user_id: str, retry: bool = True) -> StatsAnswer:
        return self.send_stats(user_id, SIMULATED, retry)

    def send_score(self, body: dict[str, Any], headers: dict[str, str], retry: bool) -> ScoreAnswer:
        pick = self._call(_post(self._score_url, body, headers), ScoreAnswer, self.log.score, retry)
        if all(candidate["id"] != pick.tip_id for candidate in body["candidates"]):
            raise self._failure(
                CallFault.UNKNOWN_TIP,
                "The service picked a tip that was not offered. Answer with a candidate’s id.",
            )
        return pick

    def send_reward(self, body: dict[str, Any], headers: dict[str, str], retry: bool) -> None:
        if not self._call(_post(self._reward_url, body, headers), Receipt, self.log.reward, retry).ok:
            raise self._failure(
                CallFault.REWARD_REFUSED,
                'The service did not take the reward. Learn from it and answer "ok": true.',
            )

    def send_stats(self, user_id: str, headers: dict[str, str], retry: bool) -> StatsAnswer:
        url = f"{self._url('stats')}/{quote(user_id, safe='')}"
        return self._call(_Request("GET", httpx.URL(url), headers), StatsAnswer, Latency(), retry)

    @property
    def last_exchange(self) -> Exchange:
        """Of the latest call, whether or not it failed."""
        request, response = self._request, self._response
        head = f"{request.method} {request.url}"
        if self.service.authorization:
            head += f"\nAuthorization: {HIDDEN}"
        sent = _shortened(f"{head}\n\n{request.content.decode()}")
        if response is None:
            return Exchange(request=sent, response="")
        body = self.service.scrub(response.content.decode(errors="replace").replace("\x00", ""))
        status = response.status
        return Exchange(request=sent, response=_shortened(f"{_named(status)}\n\n{body}"), status=status)

    def _url(self, action: str) -> str:
        return f"{self.service.settings.url}/{action}{self.service.settings.suffix}"

    def _call(self, request: _Request, shape: type[_Answer], latency: Latency, retry: bool) -> _Answer:
        for attempt in range(1, retries.ATTEMPTS if retry else 1):
            try:
                return self._attempt(request, shape, latency)
            except CallFailed as failure:
                kind, status, after = failure.kind, failure.exchange.status, self.retry_after
                if not retries.may_repeat(kind, status, after, attempt, changes_state=shape is Receipt):
                    raise
            self._wait(retries.seconds_to_wait(kind, attempt, after))
        return self._attempt(request, shape, latency)

    @property
    def retry_after(self) -> str:
        return self._response.header("Retry-After") if self._response else ""

    def _wait(self, seconds: float) -> None:
        self.log.retries += 1
        if self._closed.wait(seconds):
            raise ClientClosed

    def _attempt(self, request: _Request, shape: type[_Answer], latency: Latency) -> _Answer:
        if self._closed.is_set():
            raise ClientClosed
        method, url, headers, content = request
        self._request, self._response = request, None
        began = time.perf_counter()
        try:
            self._response = response = self._line.send(method, url.raw_path, headers, content)
        except httpx.HTTPError as error:
            # The cause can quote what the service sent.
            raise self._failure(*self._explain_error(error)) from None
        latency.add(time.perf_counter() - began)
        if not httpx.codes.is_success(response.status):
            raise self._failure(*_explain_status(response.status, shape))
        if shape is Receipt and not response.content:
            return shape.model_validate({"ok": True})
        try:
            return shape.model_validate_json(response.content)
        except ValidationError as error:
            detail = error.errors()[0]
            fault = f"{detail['loc'][0]}: {detail['msg']}" if detail["loc"] else "it is not a JSON object"
            message = f"The answer has the wrong shape ({fault}). Answer like {_SHAPES[shape]}."
            raise self._failure(CallFault.MALFORMED, message) from None

    def _explain_error(self, error: httpx.HTTPError) -> tuple[CallFault, str]:
        cause = _shortened(self.service.scrub(one_line(error)), 200).rstrip(".")
        match error:
            case HostNotAllowed():
                return CallFault.NOT_ALLOWED, str(error)
            case ResponseTooLarge():
                return CallFault.MALFORMED, f"{error} Answer with a short JSON object."
            case httpx.ConnectError() | httpx.ConnectTimeout():
                return (
                    CallFault.UNREACHABLE,
                    f"Could not connect ({cause}). Check the URL, and that the service is up.",
                )
            case httpx.TimeoutException():
                seconds = self.service.settings.timeout_seconds
                return CallFault.TIMEOUT, (
                    f"No answer within {seconds:g} s. If the service is only slow, give the policy a longer "
                    "timeout or fewer calls at once."
                )
        return (
            CallFault.DROPPED,
            f"The connection broke before an answer came ({cause}). See the service’s log.",
        )

    def _failure(self, kind: CallFault, message: str) -> CallFailed:
        return CallFailed(kind, message, self.last_exchange)


def _explain_status(status: int, shape: type[Any]) -> tuple[CallFault, str]:
    answered = f"The service answered {_named(status)}."
    if status in (401, 403):
        return CallFault.DENIED, f"{answered} Check the token, or the password in the URL."
    if status < 400:
        advice = "Redirects are not followed: give the URL that it leads to."
    elif status in (404, 405):
        advice = "Check the base URL and the path suffix."
    elif status == 429:
        advice = "Give the policy fewer calls at once."
    else:
        advice = "Its response or its log should say why."
    return (
        CallFault.REWARD_REFUSED if shape is Receipt else CallFault.BAD_STATUS,
        f"{answered} {advice}",
    )


def _named(status: int) -> str:
    return f"{status} {httpx.codes.get_reason_phrase(status)}".strip()


def _shortened(text: str, limit: int = _LONGEST_TEXT) -> str:
    return text.strip() if len(text) <= limit else f"{text[:limit]}…"
