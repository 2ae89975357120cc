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
from oo_admin.write_lock import giving_way
from policies.models import PolicyVersion
from policies.serving.models import Decision, Delivery, History, Trial, UserState, simulated_is, uncounted
from simulations.trials.models import Participant, WaitingTip

# Each decision that goes changes another page of the index of users, and on SQLite scores wait for them all.
AT_ONCE = 50
TURN_SECONDS = 0.5
# A client may repeat a reward, which only the decision's key keeps from counting twice.
_KEEP_AFTER_REWARD = timedelta(days=1)

# The pass that is under way. It outlasts a turn, so that rows which must stay cannot use up every turn.
_batches: Iterator[None] = iter(())
_watch = JumpWatch()


def drop_expired() -> None:
    """A chore."""
    global _batches
    if not (days := settings.OO_DECISION_RETENTION_DAYS) or _watch.doubts_the_clock():
        return
    deadline = time.monotonic() + TURN_SECONDS
    is_over = next(_batches, True)
    if is_over:
        _batches = _one_pass(timezone.now() - timedelta(days=days))
    for _ in _batches:
        if time.monotonic() > deadline:
            return


def _one_pass(cutoff: datetime) -> Iterator[None]:
    """Yields after each batch. An idle pass takes no write lock."""
    for version in list(PolicyVersion.objects.values_list("pk", flat=True)):
        old = Decision.objects.filter(policy=version, created_at__lt=cutoff)
        for keys in _windows(old, "created_at"):
            _delete(_unneeded_decisions().filter(pk__in=keys))
            yield
    for keys in _windows(History.objects.filter(simulated_is(False), updated_at__lt=cutoff), "updated_at"):
        _drop_histories(keys, cutoff)
        yield
    waiting = WaitingTip.objects.filter(trial=OuterRef("pk"))
    for trial in list(Trial.objects.filter(~Exists(waiting), ended_at__lt=cutoff)):
        # A late reward for a decision that is still there changes its user's row.
        logged = Decision.objects.filter(user_id=OuterRef("user_id"), trial=trial)
        for keys in _windows(Participant.objects.filter(trial=trial), "user_id"):
            _delete(Participant.objects.filter(~Exists(logged), pk__in=keys))
            yield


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


def _delete(rows: QuerySet[Any]) -> None:
    """The statement that deletes has the conditions too, so a reward that has just come spares its row."""
    if rows.exists():
        with giving_way():
            rows.delete()


def _drop_histories(keys: list[int], cutoff: datetime) -> None:
    rewards = Decision.objects.filter(user_id=OuterRef("user_id"), history_position__isnull=False)
    empty = History.objects.filter(~Exists(rewards), pk__in=keys, updated_at__lt=cutoff).exclude(
        simulated=True
    )
    if not empty.exists():
        return
    with giving_way(), transaction.atomic():
        users = dict(empty.select_for_update(skip_locked=True).values_list("pk", "user_id"))
        # A new history counts from 1 again, and the states must not take its rewards for ones they know.
        states = UserState.objects.filter(user_id__in=users.values()).exclude(simulated=True)
        states.update(history_position=0)
        History.objects.filter(pk__in=users).delete()
