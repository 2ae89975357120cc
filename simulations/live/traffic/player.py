"""Sending users' visits to /serve/active, a few users at a time."""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from threading import Event, Lock
from time import monotonic

from oo_admin.errors import ExplainedFailure
from simulations.live.traffic.client import ConsoleClient
from simulations.live.traffic.users import Visit

USERS_AT_ONCE = 4
LOOK_EVERY_SECONDS = 2


class Player:
    def __init__(self, console: ConsoleClient, users: Iterator[list[Visit]]) -> None:
        self.users = self.answered = 0
        self.tips: Counter[str] = Counter()  # by the policy that picked
        self._console = console
        self._waiting = users
        self._lock, self._stop = Lock(), Event()

    def play(self, seconds: float, is_enough: Callable[[], bool]) -> None:
        """Until the users or the seconds run out, a request fails, or `is_enough` says so."""
        deadline = monotonic() + seconds
        with ThreadPoolExecutor(USERS_AT_ONCE) as pool:
            lanes = [pool.submit(self._play_users) for _ in range(USERS_AT_ONCE)]
            try:
                while (left := deadline - monotonic()) > 0:
                    ended, busy = wait(lanes, min(left, LOOK_EVERY_SECONDS), FIRST_EXCEPTION)
                    if not busy or any(lane.exception() for lane in ended) or is_enough():
                        break
            finally:
                self._stop.set()
        for lane in lanes:
            lane.result()

    def _play_users(self) -> None:
        while not self._stop.is_set():
            with self._lock:
                if (visits := next(self._waiting, None)) is None:
                    return
                self.users += 1
            for visit in visits:
                self._visit(visit)
                if self._stop.is_set():
                    return

    def _visit(self, visit: Visit) -> None:
        tip = self._console.call("/serve/active/score", visit.request)
        if not {"tip_id", "decision_id", "policy"} <= tip.keys():
            raise ExplainedFailure(f"{self._console.url} did not answer a score as a console does.")
        if visit.reactions:
            about = {"user_id": visit.request["user_id"], "tip_id": tip["tip_id"]}
            reward = about | {"decision_id": tip["decision_id"]} | visit.reactions[tip["tip_id"]]
            self._console.call("/serve/active/reward", reward)
        with self._lock:
            self.tips[tip["policy"]] += 1
            self.answered += bool(visit.reactions)
