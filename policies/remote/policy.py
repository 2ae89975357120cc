"""A policy service as a `Policy`: a round's users side by side, and so one user's calls in order."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self, TypeVar

import numpy as np

from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.interface import Choice, Noise, State
from policies.algorithms.request_values import context_of
from policies.algorithms.situation import Situation
from policies.remote.call_log import CallFault, CallLog
from policies.remote.client import CallFailed, PolicyClient
from policies.remote.outage import OutageWatch, ServiceDown
from policies.remote.service import Service
from policies.remote.wire import ScoreAnswer, tips_of

_POLL_SECONDS = 0.1
# With more of its users failed than this, a shard is far past being valid, and waiting would gain nothing.
_HOPELESS_SHARE = 0.25

_Answer = TypeVar("_Answer")


class RemotePolicy:
    """Use it in a `with`. `choose` and `learn` raise `ServiceDown`, and whatever `keep_going` raises."""

    def __init__(
        self, service: Service, user_ids: Sequence[str], log: CallLog, keep_going: Callable[[], None]
    ) -> None:
        """`log` is complete once the `with` has ended. `keep_going` is called often during a wait."""
        self._url, self._user_ids, self._log, self._keep_going = (
            service.settings.url,
            user_ids,
            log,
            keep_going,
        )
        # One connection each: a shared pool costs time in proportion to its size on every request.
        self._clients = [PolicyClient(service) for _ in user_ids[: service.settings.concurrency]]
        self._threads = ThreadPoolExecutor(len(self._clients), thread_name_prefix="remote-policy")
        self._watch = OutageWatch()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for client in self._clients:
            client.close()
        self._threads.shutdown()
        for client in self._clients:
            self._log.absorb(client.log)

    def start(self, n_users: int) -> State:
        return {"failed": np.zeros(n_users, bool), "timed_out": np.zeros(n_users, bool)}

    def choose(self, state: State, situation: Situation, eligible: Bools, noise: Noise) -> Choice:
        def score(client: PolicyClient, user: int, retry: bool) -> tuple[int, ScoreAnswer]:
            tips = tips_of(situation, user)
            offered = [tip for tip, is_eligible in zip(tips, eligible[:, user], strict=True) if is_eligible]
            pick = client.score(self._user_ids[user], context_of(situation, user), offered, retry)
            places = {tip.id: place for place, tip in enumerate(tips) if eligible[place, user]}
            return places[pick.tip_id], pick

        n = len(self._user_ids)
        choice = Choice(np.zeros(n, np.intp), np.zeros(n), np.full(n, np.nan), np.zeros(n, bool))
        for user, (position, pick) in self._for_each(situation.gets_a_tip, state, score, scoring=True):
            choice.position[user], choice.score[user], choice.ok[user] = position, pick.score, True
            choice.propensity[user] = pick.propensity or np.nan
        return choice

    def learn(self, state: State, situation: Situation, position: Ints, reward: Floats, ok: Bools) -> Bools:
        def send(client: PolicyClient, user: int, retry: bool) -> None:
            tip = tips_of(situation, user)[position[user]]
            client.reward(self._user_ids[user], context_of(situation, user), tip, float(reward[user]), retry)

        learned = np.zeros_like(ok)
        for user, _ in self._for_each(ok, state, send, scoring=False):
            learned[user] = True
        return learned

    def _for_each(
        self, wanted: Bools, state: State, call: Callable[[PolicyClient, int, bool], _Answer], scoring: bool
    ) -> Iterator[tuple[int, _Answer]]:
        """The users for whom the call worked, with its answer. The others are logged."""
        # The service may still be at work on a call that timed out, and the next would overtake it.
        if skipped := int((wanted & state["timed_out"]).sum()):
            self._log.failures[CallFault.SKIPPED] += skipped
        # A user with one failure is already left out of the comparison.
        retry = ~state["failed"] & (state["failed"].mean() <= _HOPELESS_SHARE)

        users = np.flatnonzero(wanted & ~state["timed_out"]).tolist()
        self._watch.begin(min(len(users), len(self._clients)), scoring)
        for user, ending in self._as_they_end(
            lambda client, user: call(client, user, bool(retry[user])), users
        ):
            if isinstance(ending, CallFailed):
                self._log.add_failure(ending.kind, ending.sample)
                state["failed"][user] = True
                state["timed_out"][user] = ending.kind is CallFault.TIMEOUT
                if self._watch.is_down_after(ending):
                    raise ServiceDown(f"The service at {self._url} cannot be used. {ending}")
            elif isinstance(ending, BaseException):
                raise ending
            else:
                self._watch.note_life()
                yield user, ending

    def _as_they_end(
        self, call: Callable[[PolicyClient, int], _Answer], users: list[int]
    ) -> Iterator[tuple[int, _Answer | BaseException]]:
        waiting = deque(users)
        ended: deque[tuple[int, _Answer | BaseException]] = deque()
        # Only a failure or a client's last call wakes this thread, since waking costs as much as a call.
        news = threading.Event()

        def work(client: PolicyClient) -> None:
            while True:
                try:
                    user = waiting.popleft()
                except IndexError:
                    return news.set()
                try:
                    ended.append((user, call(client, user)))
                except BaseException as error:
                    ended.append((user, error))
                    news.set()

        for client in self._clients[: len(users)]:
            self._threads.submit(work, client)
        try:
            for _ in users:
                self._keep_going()
                while not ended:
                    news.wait(_POLL_SECONDS)
                    news.clear()
                    self._keep_going()
                yield ended.popleft()
        finally:
            waiting.clear()
