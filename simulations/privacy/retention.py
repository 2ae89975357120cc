"""Dropping real decisions after `OO_DECISION_RETENTION_DAYS`, with the histories and trial rows they made."""

import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from oo_admin.clock import JumpWatch
from policies.models import PolicyVersion
from policies.serving.models import Decision, Delivery, History, Trial, UserState, simulated_is, uncounted
from simulations.trials.models import Participant, WaitingTip

AT_ONCE = 500
# SQLite has no queue for writers, who look again after a sleep. Without a gap, scores would starve.
GAP_SECONDS = 0.02
TURN_SECONDS = 0.5
# A client may repeat a reward, which only the decision's key keeps from counting twice.
_KEEP_AFTER_REWARD = timedelta(days=1)

# The pass that is under way. It outlasts a turn, so that rows which must stay cannot use up every turn.
_batches: Iterator[bool] = iter(())
_watch = JumpWatch()


def drop_expired() -> None:
    """A chore."""
    global _batches
    if not (days := settings.OO_DECISION_RETENTION_DAYS) or _watch.doubts_the_clock():
        return
    deadline = time.monotonic() + TURN_SECONDS
    if next(_batches, None) is None:
        _batches = _one_pass(timezone.now() - timedelta(days=days))
    for wrote in _batches:
        if time.monotonic() > deadline:
            return
        if wrote:
            time.sleep(GAP_SECONDS)


def _one_pass(cutoff: datetime) -> Iterator[bool]:
    """Yields after each batch, whether it wrote. An idle pass takes no write lock."""
    for version in list(PolicyVersion.objects.values_list("pk", flat=True)):
        old = Decision.objects.filter(policy=version, created_at__lt=cutoff)
        for keys in _windows(old, "created_at"):
            yield _delete(_unneeded_decisions().filter(pk__in=keys))
    for keys in _windows(History.objects.filter(simulated_is(False), updated_at__lt=cutoff), "updated_at"):
        yield _drop_histories(keys, cutoff)
    waiting = WaitingTip.objects.filter(trial=OuterRef("pk"))
    for trial in list(Trial.objects.filter(~Exists(waiting), ended_at__lt=cutoff)):
        # A late reward for a decision that is still there changes its user's row.
        logged = Decision.objects.filter(user_id=OuterRef("user_id"), trial=trial)
        for keys in _windows(Participant.objects.filter(trial=trial), "user_id"):
            yield _delete(Participant.objects.filter(~Exists(logged), pk__in=keys))


def _windows(rows: QuerySet[Any], indexed: str) -> Iterator[list[int]]:
    """The rows' keys, a few at a time, in the order of an indexed column."""
    rest = ordered = rows.order_by(indexed, "pk").values_list(indexed, "pk")
    while found := list(rest[:AT_ONCE]):
        yield [key for _, key in found]
        value, key = found[-1]
        rest = ordered.filter(**{f"{indexed}__gte": value}).exclude(**{indexed: value, "pk__lte": key})


def _unneeded_decisions() -> QuerySet[Decision]:
    now = timezone.now()
    open_trials = [
        pk
        for pk, ended_at, wait in Trial.objects.values_list("pk", "ended_at", "reward_wait_seconds")
        if ended_at is None or ended_at + timedelta(seconds=wait) > now
    ]
    return Decision.objects.exclude(
        Q(simulated=True)
        | uncounted("counted_by_day")
        | (Q(trial__isnull=False) & uncounted("counted_in_trial"))
        | Q(trial__in=open_trials)
        | Q(delivery=Delivery.WAITING)
        | Q(rewarded_at__gt=now - _KEEP_AFTER_REWARD)
    )


def _delete(rows: QuerySet[Any]) -> bool:
    """The statement that deletes has the conditions too, so a reward that has just come spares its row."""
    return rows.exists() and bool(rows.delete()[0])


def _drop_histories(keys: list[int], cutoff: datetime) -> bool:
    rewards = Decision.objects.filter(user_id=OuterRef("user_id"), history_position__isnull=False)
    empty = History.objects.filter(~Exists(rewards), pk__in=keys, updated_at__lt=cutoff).exclude(
        simulated=True
    )
    if not empty.exists():
        return False
    with transaction.atomic():
        users = dict(empty.select_for_update(skip_locked=True).values_list("pk", "user_id"))
        # A new history counts from 1 again, and the states must not take its rewards for ones they know.
        states = UserState.objects.filter(user_id__in=users.values()).exclude(simulated=True)
        states.update(history_position=0)
        History.objects.filter(pk__in=users).delete()
    return True
