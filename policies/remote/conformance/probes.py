"""The experiment behind a conformance report.

In each trial a coin says which of two tips a new user likes. That user is taught, and then both they and a
stranger are asked. Only the rewards reveal the coin, so whatever follows it was learned from them.
"""

import time
import uuid
from dataclasses import replace
from random import Random

from pydantic import BaseModel

from policies.remote.call_log import CallFault, CallLog, Exchange, FailedExchange
from policies.remote.client import CallFailed, PolicyClient
from policies.remote.conformance.report import Finding, Grade
from policies.remote.service import Service
from policies.remote.wire import Tip

TRIALS = 32
LESSONS = 8
TIME_LIMIT_SECONDS = 60

_ASKS = 3
_CONNECTION_TEST_SECONDS = 10
_MOMENT = {"hour_of_day": 9, "day_of_week": 2}
_URGENT = Tip("urgent", "Send the offer", {"is_overdue": False, "task_age_days": 0.0, "priority": 4})
_OVERDUE = Tip("overdue", "Sort the receipts", {"is_overdue": True, "task_age_days": 20.0, "priority": 1})


class Probe(BaseModel):
    user_followed: bool
    stranger_followed: bool
    # Whether strangers' scores moved towards the liked tip. None if they did not move.
    scores_followed: bool | None


class Observations(BaseModel):
    """All that was seen so far. It can be stored between trials."""

    trials: list[Probe] = []
    seconds: float = 0
    log: CallLog = CallLog()
    failure: tuple[CallFault, FailedExchange] | None = None
    # The latest answers in which a taught user got the other tip, and a stranger the liked one.
    missed: Exchange | None = None
    leaked: Exchange | None = None

    @property
    def is_complete(self) -> bool:
        return bool(self.failure) or len(self.trials) >= TRIALS or self.seconds >= TIME_LIMIT_SECONDS


class _OutOfTime(Exception):
    pass


def try_connection(service: Service) -> Finding:
    """One decision and no reward, so the service learns nothing."""
    timeout = min(service.settings.timeout_seconds, _CONNECTION_TEST_SECONDS)
    settings = service.settings.model_copy(update={"timeout_seconds": timeout})
    with PolicyClient(replace(service, settings=settings)) as client:
        try:
            client.score(_new_user(), _MOMENT, [_URGENT, _OVERDUE], retry=False)
        except CallFailed as error:
            return Finding(grade=Grade.FAILED, text=error.message, exchange=error.exchange)
        text = f"The service picked one of the candidates, in {client.log.score.percentile_ms(50):g} ms."
        return Finding(grade=Grade.PASSED, text=text, exchange=client.last_exchange)


class Prober:
    """Trials go one after another, so that a stranger can only have been moved by the latest."""

    def __init__(self, client: PolicyClient, seen: Observations, random: Random) -> None:
        self._client, self._seen, self._random = client, seen, random
        client.log = seen.log
        self._began = time.monotonic() - seen.seconds

    def add_trial(self) -> None:
        try:
            self._seen.trials.append(self._trial())
        except CallFailed as error:
            self._seen.failure = (error.kind, error.sample)
        except _OutOfTime:
            pass
        self._seen.seconds = time.monotonic() - self._began

    def _trial(self) -> Probe:
        liked, other = self._random.sample([_URGENT, _OVERDUE], 2)
        user = _new_user()
        before = self._lead(liked, other)
        for _ in range(LESSONS):
            tip = self._pick(user)
            self._client.reward(user, _MOMENT, tip, 1.0 if tip is liked else -1.0)
        after = self._lead(liked, other)
        user_tip, to_user = self._usual_pick(user)
        stranger_tip, to_stranger = self._usual_pick(_new_user())
        if user_tip is other:
            self._seen.missed = to_user
        if stranger_tip is liked:
            self._seen.leaked = to_stranger
        return Probe(
            user_followed=user_tip is liked,
            stranger_followed=stranger_tip is liked,
            scores_followed=None if after == before else after > before,
        )

    def _usual_pick(self, user: str) -> tuple[Tip, Exchange]:
        """The majority of a few picks, so that exploring seldom hides what was learned."""
        answers = [(self._pick(user), self._client.last_exchange) for _ in range(_ASKS)]
        return sorted(answers, key=lambda answer: answer[0].id)[_ASKS // 2]

    def _pick(self, user: str) -> Tip:
        self._check_time()
        pick = self._client.score(user, _MOMENT, self._random.sample([_URGENT, _OVERDUE], 2))
        return _URGENT if pick.tip_id == _URGENT.id else _OVERDUE

    def _lead(self, liked: Tip, other: Tip) -> float:
        """By how much `liked` outscores `other` for a stranger. It shows a shift too small to turn a pick."""
        stranger, scores = _new_user(), {}
        # In a fixed order, which says nothing about the coin.
        for tip in (_URGENT, _OVERDUE):
            self._check_time()
            scores[tip] = self._client.score(stranger, _MOMENT, [tip]).score
        return scores[liked] - scores[other]

    def _check_time(self) -> None:
        if time.monotonic() - self._began >= TIME_LIMIT_SECONDS:
            raise _OutOfTime


def _new_user() -> str:
    return f"sim-check-{uuid.uuid4().hex}"
