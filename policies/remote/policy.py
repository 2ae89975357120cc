"""A policy service as a `Policy`: a round's users side by side, and so one user's calls in order."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import Empty, LifoQueue, SimpleQueue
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
        self._idle: LifoQueue[PolicyClient] = LifoQueue()
        for client in self._clients:
            self._idle.put(client)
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

        def work(user: int) -> _Answer:
            client = self._idle.get()
            try:
                return call(client, user, bool(retry[user]))
            finally:
                self._idle.put(client)

        users = np.flatnonzero(wanted & ~state["timed_out"]).tolist()
        self._watch.begin(min(len(users), len(self._clients)), scoring)
        for user, future in self._as_they_end(work, users):
            try:
                answer = future.result()
            except CallFailed as failure:
                self._log.add_failure(failure.kind, failure.sample)
                state["failed"][user] = True
                state["timed_out"][user] = failure.kind is CallFault.TIMEOUT
                if self._watch.is_down_after(failure):
                    raise ServiceDown(f"The service at {self._url} cannot be used. {failure}") from None
            else:
                self._watch.note_life()
                yield user, answer

    def _as_they_end(
        self, work: Callable[[int], _Answer], users: list[int]
    ) -> Iterator[tuple[int, Future[_Answer]]]:
        ended: SimpleQueue[Future[_Answer]] = SimpleQueue()
        pending = {self._threads.submit(work, user): user for user in users}
        for future in pending:
            future.add_done_callback(ended.put)
        while pending:
            self._keep_going()
            try:
                future = ended.get(timeout=_POLL_SECONDS)
            except Empty:
                continue
            yield pending.pop(future), future
