"""`times_shown` and `fatigue`, worked out from a user's own log, whichever policies picked their tips."""

from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from heapq import heappop, heappush
from typing import Any, NamedTuple

from django.db.models import QuerySet

from policies.algorithms.catalog import PolicySpec
from policies.algorithms.memory import (
    FATIGUE,
    FATIGUE_KEPT,
    MEMORY_FEATURES,
    MOST_TIMES_SHOWN,
    TIMES_SHOWN,
    fatigue_after,
)
from policies.algorithms.rewards import Action, RewardTable
from policies.serving.inputs import Inputs, once_for_each
from policies.serving.models import Decision

# A user's memory reaches back over so many tips, which bounds what a score reads.
WINDOW = 1000
# As runs record it, so that a rule's threshold falls alike in both.
_FATIGUE_DIGITS = 9
_DISMISS, _DISMISS_REWARD = Action.DISMISS.label, RewardTable().dismiss


@dataclass(frozen=True)
class Memory:
    """As it stood before one tip."""

    fatigue: float
    times_shown: dict[str, int]  # by id, without the tasks that were never shown

    def stored(self) -> dict[str, Any]:
        """What `Decision.memory` holds."""
        return asdict(self)

    def given_to(self, spec: PolicySpec, sent: Inputs) -> Inputs:
        """A service gets both, unless the team has a feature of its own under the name."""
        names = set(spec.remembered)
        if not spec.is_local:
            taken = (name for values in (sent.context, *sent.tasks.values()) for name in values)
            names |= MEMORY_FEATURES.keys() - {*taken, *spec.features}
        context, tasks = sent.context, sent.tasks
        if FATIGUE in names:
            context = {**context, FATIGUE: self.fatigue}
        if TIMES_SHOWN in names:
            tasks = {key: {**task, TIMES_SHOWN: self.times_shown.get(key, 0)} for key, task in tasks.items()}
        return Inputs(context, tasks)


class LoggedTip(NamedTuple):
    id: int
    tip_id: str
    created_at: datetime
    action: str
    reward: float | None
    rewarded_at: datetime | None
    memory: dict[str, Any] | None
    came_back: bool | None


@once_for_each
def needs_memory(spec: PolicySpec) -> bool:
    """What a service reads is not known."""
    return not spec.is_local or bool(spec.remembered)


def memory_now(user_id: str, simulated: bool, tip_ids: Iterable[str]) -> Memory:
    latest = _shown_to(user_id, simulated).order_by("-pk").values_list("tip_id", "action", "reward")
    fatigue, times = 0.0, Counter[str]()
    for tip_id, action, reward in reversed(list(latest[:WINDOW])):
        fatigue = fatigue_after(fatigue, float(_is_dismissal(action, reward)))
        times[tip_id] += 1
    return _memory(fatigue, times, tip_ids)


def as_scored(decision: Decision, shown: Inputs) -> Inputs:
    """`shown`, with the memory that the decision's own policy was given."""
    spec = decision.policy.spec
    return Memory(**decision.memory).given_to(spec, shown) if decision.memory else shown


def memories_at(user_id: str, simulated: bool, keys: Collection[int]) -> dict[int, Memory]:
    """At some of a user's decisions, by their keys. It reads from a window before the first to the last."""
    earlier = _shown_to(user_id, simulated).filter(pk__lt=min(keys)).order_by("-pk")
    start = next(iter(earlier.values_list("pk", flat=True)[WINDOW - 1 : WINDOW]), 0)
    span = Decision.objects.filter(user_id=user_id, simulated=simulated, pk__range=(start, max(keys)))
    tips = map(LoggedTip._make, span.order_by("pk").values_list(*LoggedTip._fields))
    return {tip.id: memory for tip, memory in replayed(tips) if tip.id in keys}


def replayed(tips: Iterable[LoggedTip]) -> Iterator[tuple[LoggedTip, Memory]]:
    """One user's tips, oldest first, each with the memory that its score had or would have had.

    Only the tip's own `times_shown` is sure to be there.
    """
    fatigue, times, window, count = 0.0, Counter[str](), deque[str](), 0
    # A dismissal is known only once its reward has come, which may be after later tips.
    unknown: list[tuple[datetime, int]] = []
    for tip in tips:
        while unknown and unknown[0][0] <= tip.created_at:
            fatigue += fatigue_after(0.0, 1.0) * FATIGUE_KEPT ** (count - heappop(unknown)[1])
        yield tip, Memory(**tip.memory) if tip.memory else _memory(fatigue, times, [tip.tip_id])
        if tip.came_back:
            continue
        fatigue, count = fatigue_after(fatigue, 0.0), count + 1
        if tip.rewarded_at and _is_dismissal(tip.action, tip.reward):
            heappush(unknown, (tip.rewarded_at, count))
        window.append(tip.tip_id)
        times[tip.tip_id] += 1
        if len(window) > WINDOW:
            times[window.popleft()] -= 1


def _shown_to(user_id: str, simulated: bool) -> QuerySet[Decision]:
    return Decision.objects.filter(user_id=user_id, simulated=simulated, came_back=None)


def _is_dismissal(action: str, reward: float | None) -> bool:
    """Not every negative number is one: a tip that is done too fast earns less than nothing too."""
    return action == _DISMISS if action else reward is not None and reward <= _DISMISS_REWARD


def _memory(fatigue: float, times: Counter[str], tip_ids: Iterable[str]) -> Memory:
    shown = {tip_id: min(times[tip_id], MOST_TIMES_SHOWN) for tip_id in tip_ids if times[tip_id]}
    return Memory(round(fatigue, _FATIGUE_DIGITS), shown)
