"""Adding the decision log to the daily sums. Each tip and each reward is added once."""

import time
from collections import defaultdict
from datetime import UTC, date, datetime
from typing import Any

from django.db import transaction

from policies.serving.models import Counted, Decision, uncounted
from simulations.live.models import Backlog, DailySums

AT_ONCE = 1000
TURN_SECONDS = 0.5
# SQLite has no queue for writers, who look again after a sleep. Without a gap, scores would starve.
_GAP_SECONDS = 0.02
_ACTIONS = {"done": "done", "snooze": "snoozed", "dismiss": "dismissed"}
_COLUMNS = (
    "pk", "counted_by_day", "simulated", "via_active", "created_at", "policy_id", "fallback_for_id", "scored",
    "reward", "action", "rewarded_at",
)  # fmt: skip

Key = tuple[bool, bool, date, int]  # simulated, via_active, day, policy


def count_for_a_turn() -> bool:
    """Whether the sums have caught up with the log."""
    deadline = time.monotonic() + TURN_SECONDS
    # The look comes first, so that an idle console takes no write lock.
    while Decision.objects.filter(uncounted("counted_by_day")).exists() and count_some() == AT_ONCE:
        if time.monotonic() > deadline:
            Backlog.objects.get_or_create(pk=1)
            return False
        time.sleep(_GAP_SECONDS)
    if Backlog.objects.exists():
        Backlog.objects.all().delete()
    return True


@transaction.atomic
def count_some() -> int:
    """Returns how many decisions it took. The newest go first, so that a backlog does not hide today."""
    # The lock holds a reward back until the mark is stored. A row that someone else holds waits a turn.
    waiting = Decision.objects.select_for_update(skip_locked=True).filter(uncounted("counted_by_day"))
    decisions = list(waiting.order_by("-pk").values_list(*_COLUMNS, named=True)[:AT_ONCE])

    additions = _Additions()
    marks: dict[Counted, list[int]] = defaultdict(list)
    for decision in decisions:
        additions.include(decision)
        marks[Counted.TIP if decision.reward is None else Counted.TIP_AND_REWARD].append(decision.pk)
    additions.store()
    for mark, pks in marks.items():
        Decision.objects.filter(pk__in=pks).update(counted_by_day=mark)
    return len(decisions)


class _Additions:
    def __init__(self) -> None:
        self._sums: dict[Key, dict[str, float]] = defaultdict(lambda: defaultdict(int))
        self._last_reward_at: dict[Key, datetime] = {}

    def include(self, decision: Any) -> None:
        where = (decision.simulated, decision.via_active, decision.created_at.astimezone(UTC).date())
        key = (*where, decision.policy_id)
        sums = self._sums[key]
        if decision.scored and decision.counted_by_day == Counted.NOTHING:
            sums["tips"] += 1
            if decision.fallback_for_id:
                self._sums[*where, decision.fallback_for_id]["fallbacks"] += 1
        if decision.reward is None:
            return
        arrived = decision.rewarded_at or decision.created_at
        self._last_reward_at[key] = max(arrived, self._last_reward_at.get(key, arrived))
        if not decision.scored:
            sums["rewards_without_tip"] += 1
            return
        sums["answered"] += 1
        sums["reward_sum"] += decision.reward
        if decision.action:
            sums[_ACTIONS[decision.action]] += 1

    def store(self) -> None:
        # In one order, so that two schedulers cannot deadlock.
        for key in sorted(self._sums):
            simulated, via_active, day, policy = key
            row, _ = DailySums.objects.select_for_update().get_or_create(
                simulated=simulated, via_active=via_active, day=day, policy_id=policy
            )
            for name, amount in self._sums[key].items():
                setattr(row, name, getattr(row, name) + amount)
            if arrived := self._last_reward_at.get(key):
                row.last_reward_at = max(arrived, row.last_reward_at or arrived)
            row.save()
