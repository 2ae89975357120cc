"""What is kept of the calls to a service: failures by kind, and latency. Shards' logs add up."""

import math
from collections import Counter
from enum import StrEnum
from typing import Self

from pydantic import BaseModel

from oo_admin.record import LenientRecord

SAMPLES_OF_A_KIND = 3
# Each bucket is 4% wider than the last, so a percentile is within 2% at any speed.
_GROWTH = 1.04


class CallFault(StrEnum):
    UNREACHABLE = "unreachable"
    TIMEOUT = "timeout"
    DROPPED = "dropped"
    DENIED = "denied"
    BAD_STATUS = "bad_status"
    MALFORMED = "malformed"
    UNKNOWN_TIP = "unknown_tip"
    REWARD_REFUSED = "reward_refused"
    NOT_ALLOWED = "not_allowed"
    SKIPPED = "skipped"

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    CallFault.UNREACHABLE: "No connection",
    CallFault.TIMEOUT: "No answer in time",
    CallFault.DROPPED: "Connection dropped",
    CallFault.DENIED: "Credentials refused",
    CallFault.BAD_STATUS: "Error status",
    CallFault.MALFORMED: "Answer in the wrong shape",
    CallFault.UNKNOWN_TIP: "Unknown tip",
    CallFault.REWARD_REFUSED: "Reward refused",
    CallFault.NOT_ALLOWED: "Host not allowed",
    CallFault.SKIPPED: "Not sent, after a timeout for the same user",
}


class Exchange(LenientRecord):
    """A request and its response as text, without credentials."""

    request: str
    response: str  # empty where none came
    status: int | None = None


class FailedExchange(Exchange):
    message: str


class Latency(BaseModel):
    buckets: Counter[int] = Counter()

    def add(self, seconds: float) -> None:
        self.buckets[round(math.log(max(seconds * 1000, 0.001), _GROWTH))] += 1

    @property
    def count(self) -> int:
        return self.buckets.total()

    def percentile_ms(self, percent: float) -> float | None:
        left = self.count * percent / 100
        for bucket, count in sorted(self.buckets.items()):
            left -= count
            if left <= 0:
                return float(f"{_GROWTH**bucket:.3g}")
        return None


class CallLog(BaseModel):
    """One policy's calls. A failure here is a decision lost, after any retries."""

    failures: Counter[CallFault] = Counter()
    samples: dict[CallFault, list[FailedExchange]] = {}
    retries: int = 0
    # Of every request that was answered, whatever the answer.
    score: Latency = Latency()
    reward: Latency = Latency()

    @property
    def latencies(self) -> dict[str, Latency]:
        return {"score": self.score, "reward": self.reward}

    def add_failure(self, kind: CallFault, sample: FailedExchange) -> None:
        self.failures[kind] += 1
        self._keep(kind, [sample])

    def absorb(self, other: Self) -> None:
        self.failures += other.failures
        self.retries += other.retries
        self.score.buckets += other.score.buckets
        self.reward.buckets += other.reward.buckets
        for kind, samples in other.samples.items():
            self._keep(kind, samples)

    def _keep(self, kind: CallFault, samples: list[FailedExchange]) -> None:
        self.samples[kind] = [*self.samples.get(kind, ()), *samples][:SAMPLES_OF_A_KIND]
