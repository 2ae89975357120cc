"""Bringing a trial's sums up to date, a batch at a time.

A tip passes two steps. `take_in` copies it from the log to the waiting tips at once, with its failure and
latency. `settle` counts it for its user once its wait is over, or earlier if it and every tip before it have
been answered: to count answered tips while others wait would favour the policy that is answered sooner.

Each step reads and computes outside any transaction, and then writes only if the tally's revision is the one
that it read. So a tip counts exactly once, however many schedulers run.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import takewhile

from django.db import transaction
from django.db.models import F

from policies.serving.models import Counted, Decision, Trial, uncounted
from policies.serving.split import lot
from simulations.trials.models import Participant, Tally, WaitingTip
from simulations.trials.selectors import tally_of

BATCH = 500
RECENT_TIPS = 50

_COLUMNS = (
    "pk", "user_id", "created_at", "simulated", "in_challenger_arm", "latency_ms", "fallback_for_id",
    "failure", "reward", "action", "counted_in_trial",
)  # fmt: skip


class Overtaken(Exception):
    """Something else changed the sums during a step, which therefore wrote nothing."""


def take_in(trial: Trial) -> bool:
    """Read new tips and new rewards from the log. True if there may be more."""
    batch = _Batch(trial)
    unread = Decision.objects.filter(uncounted("counted_in_trial"), trial=trial).order_by("pk")
    rows = list(unread.values_list(*_COLUMNS, named=True)[:BATCH])
    if not rows:
        return False
    batch.load(row.user_id for row in rows)
    seen = [row.pk for row in rows if row.counted_in_trial]
    still_waiting = set(WaitingTip.objects.filter(pk__in=seen).values_list("pk", flat=True))
    waiting = []
    # A simulated reward marks its decision as simulated, even one that was served to a real user.
    for row in (row for row in rows if row.simulated == trial.practice):
        tip = WaitingTip(
            row.pk, trial.pk, row.user_id, row.in_challenger_arm, row.created_at, row.reward,
            dismissed=row.action == "dismiss",
        )  # fmt: skip
        if not row.counted_in_trial:
            failure = row.failure or ("No cause was logged." if row.fallback_for_id else "")
            batch.serve(tip, row.latency_ms, failure)
            waiting.append(tip)
        elif row.pk in still_waiting:
            waiting.append(tip)
        else:
            batch.count(tip, late=True)
    with batch.saved():
        WaitingTip.objects.bulk_create(
            waiting, update_conflicts=True, unique_fields=["pk"], update_fields=["reward", "dismissed"]
        )
        # By what was read: a reward that has come since leaves its decision uncounted.
        for state, rewarded in ((Counted.TIP, False), (Counted.TIP_AND_REWARD, True)):
            ids = [row.pk for row in rows if (row.reward is not None) == rewarded]
            Decision.objects.filter(pk__in=ids).update(counted_in_trial=state)
    return len(rows) == BATCH


def settle(trial: Trial, now: datetime) -> bool:
    """Count the tips that need wait no more. True if there may be more."""
    batch = _Batch(trial)
    due = now - timedelta(seconds=trial.reward_wait_seconds)
    oldest = WaitingTip.objects.filter(trial=trial).order_by("pk")[:BATCH]
    tips = list(takewhile(lambda tip: tip.reward is not None or tip.served_at <= due, oldest))
    if not tips:
        return False
    batch.load(tip.user_id for tip in tips)
    for tip in tips:
        batch.count(tip)
    with batch.saved():
        WaitingTip.objects.filter(pk__in=[tip.pk for tip in tips]).delete()
    return len(tips) == BATCH


def note_failing(trial: Trial, since: datetime | None) -> None:
    batch = _Batch(trial)
    batch.sums.failing_since = since
    with batch.saved():
        pass


def withdraw(user_id: str) -> None:
    """Take a user out of every trial, in the transaction that deletes their decisions.

    The verdict loses them. An arm's totals keep the tips that were counted, as they do for a user who moved.
    """
    tallies = {tally.pk: tally for tally in Tally.objects.select_for_update().order_by("pk")}
    # A step that has read the user's decisions is overtaken, and cannot bring the id back.
    Tally.objects.filter(pk__in=tallies).update(revision=F("revision") + 1)
    for user in Participant.objects.filter(trial__in=list(tallies), user_id=user_id):
        sums = tallies[user.trial_id].sums
        group = sums.cohorts[user.cohort].group(user.in_challenger_arm)
        group.entered -= 1
        if user.has_moved(sums.share):
            sums.moved -= 1
        else:
            group.add_user(user.tips, user.answered, user.reward, sign=-1)
        waiting = WaitingTip.objects.filter(trial=user.trial_id, user_id=user_id)
        for tip in waiting:
            arm = sums.arm(tip.in_challenger_arm)
            arm.served -= 1
            arm.failures = min(arm.failures, arm.served)
        Tally.objects.filter(pk=user.trial_id).update(stored_sums=sums.model_dump(mode="json"))
        waiting.delete()
        user.delete()


class _Batch:
    """Changes to the sums and to some users, held in memory until they are saved together."""

    def __init__(self, trial: Trial) -> None:
        self._trial, self._tally = trial, tally_of(trial)
        self.sums = self._tally.sums
        self._users: dict[str, Participant] = {}
        self._changed: dict[str, Participant] = {}

    def load(self, user_ids: Iterable[str]) -> None:
        known = Participant.objects.filter(trial=self._trial, user_id__in=set(user_ids))
        self._users = {user.user_id: user for user in known}
        # Newer users than the sums may belong to a cohort that these lack.
        if tally_of(self._trial).revision != self._tally.revision:
            raise Overtaken

    def serve(self, tip: WaitingTip, latency_ms: float | None, failure: str) -> None:
        self._user(tip)
        arm = self.sums.arm(tip.in_challenger_arm)
        arm.served += 1
        if latency_ms is not None:
            arm.add_latency(latency_ms)
        if failure:
            arm.failures, arm.last_failure = arm.failures + 1, failure
        if tip.in_challenger_arm:
            self.sums.recent_failures = [*self.sums.recent_failures, bool(failure)][-RECENT_TIPS:]

    def count(self, tip: WaitingTip, *, late: bool = False) -> None:
        """A `late` reward is for a tip that was counted with the default, which is 0."""
        tips, answered, reward = int(not late), int(tip.reward is not None), tip.reward or 0
        arm = self.sums.arm(tip.in_challenger_arm)
        arm.counted += tips
        arm.answered += answered
        arm.late += late
        arm.dismissed += tip.dismissed
        arm.reward += reward

        user = self._changed[tip.user_id] = self._user(tip)
        before = user.tips, user.answered, user.reward
        user.tips, user.answered, user.reward = before[0] + tips, before[1] + answered, before[2] + reward
        if not user.has_moved(self.sums.share):
            group = self.sums.cohorts[user.cohort].group(user.in_challenger_arm)
            group.add_user(*before, sign=-1)
            group.add_user(user.tips, user.answered, user.reward)

    @contextmanager
    def saved(self) -> Iterator[None]:
        """The transaction. Raises `Overtaken`."""
        stored, revision = self.sums.model_dump(mode="json"), self._tally.revision
        for user in self._changed.values():
            # Matched by trial and user below, which the row's id would get in the way of.
            user.pk = None
        with transaction.atomic():
            Tally.objects.bulk_create([self._tally], ignore_conflicts=True)
            unchanged = Tally.objects.filter(pk=self._trial.pk, revision=revision)
            if not unchanged.update(stored_sums=stored, revision=revision + 1):
                raise Overtaken
            Participant.objects.bulk_create(
                self._changed.values(),
                update_conflicts=True,
                unique_fields=["trial", "user_id"],
                update_fields=["tips", "answered", "reward"],
            )
            yield

    def _user(self, tip: WaitingTip) -> Participant:
        if tip.user_id not in self._users:
            user = self._users[tip.user_id] = self._changed[tip.user_id] = Participant(
                trial_id=self._trial.pk,
                user_id=tip.user_id,
                lot=lot(self._trial.salt, tip.user_id),
                cohort=self.sums.cohort_at(tip.served_at),
                in_challenger_arm=tip.in_challenger_arm,
            )
            self.sums.cohorts[user.cohort].group(user.in_challenger_arm).entered += 1
            self.sums.moved += user.has_moved(self.sums.share)
        return self._users[tip.user_id]
