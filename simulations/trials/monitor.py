"""The chore that watches trials: it counts their tips, stops one that does harm, and raises alerts."""

import time
from contextlib import suppress
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from oo_admin.alerts.services import raise_alert
from policies.serving.models import Decision, Trial, uncounted
from simulations.records.result import Outcome
from simulations.trials import ledger
from simulations.trials.models import Look, WaitingTip
from simulations.trials.records import Sums, TrialResult
from simulations.trials.selectors import listed_trials, result_of, tally_of
from simulations.trials.services import stop_trial

# A challenger is failing when this many of its `RECENT_TIPS` failed, and is stopped if that lasts.
FAILING_TIPS = 10
FAILING_FOR = timedelta(seconds=10)
_TIPS_TO_RECOVER = 10
# For each trial. Other chores wait meanwhile.
_SECONDS_TO_COUNT = 2.0
# The chart gains a point when the tips have grown by this factor, so a billion tips make some 600.
_GROWTH_BETWEEN_LOOKS = 1.03


def watch_trials() -> None:
    """A chore. An ended trial is counted too, while tips wait or late rewards come."""
    unread = Decision.objects.filter(uncounted("counted_in_trial"), trial=OuterRef("pk"))
    waiting = WaitingTip.objects.filter(trial=OuterRef("pk"))
    for trial in listed_trials().filter(Q(status=Trial.Status.RUNNING) | Exists(unread) | Exists(waiting)):
        with suppress(ledger.Overtaken):
            _watch(trial)


def _watch(trial: Trial) -> None:
    deadline, more = time.monotonic() + _SECONDS_TO_COUNT, True
    while more and time.monotonic() < deadline:
        # Taken first, so that a reward which came in time has been read when its tip is found overdue.
        now = timezone.now()
        more = ledger.take_in(trial) | ledger.settle(trial, now)
    if trial.status != Trial.Status.RUNNING:
        return
    tally, now = tally_of(trial), timezone.now()
    result = result_of(trial, tally)
    _add_to_chart(trial, result, now)
    if because := _lasting_failure(trial, tally.sums, now):
        _stop(trial, "is failing", because, result)
    elif result.harmful:
        lower = f"Users of {trial.challenger} earned measurably less. " * (result.outcome is Outcome.INVALID)
        _stop(trial, "does harm", lower + result.sentence, result)
    elif result.outcome is Outcome.BETTER:
        step = "Nothing changes until a maintainer promotes it or stops the trial."
        _alert(trial, "trial won", f"{trial.challenger} is better than {trial.control}", result, step)
    elif not result.sizes.passed:
        _alert(trial, "trial invalid", "the arms' sizes do not fit the split", result, "It is still running.")


def _add_to_chart(trial: Trial, result: TrialResult, now: datetime) -> None:
    if result.difference is None or result.interval is None:
        return
    last = trial.looks.last()
    if last is None or result.tips >= last.tips * _GROWTH_BETWEEN_LOOKS:
        low, high = result.interval
        Look.objects.create(
            trial=trial, at=now, tips=result.tips, difference=result.difference, low=low, high=high
        )


def _lasting_failure(trial: Trial, sums: Sums, now: datetime) -> str:
    """Why the challenger must be stopped, if it must. A short outage ends with a few sound tips."""
    failed = sum(sums.recent_failures)
    failing = failed >= FAILING_TIPS and any(sums.recent_failures[-_TIPS_TO_RECOVER:])
    # A start in the future was noted before the clock was put back.
    if failing != (sums.failing_since is not None) or (sums.failing_since or now) > now:
        ledger.note_failing(trial, now if failing else None)
    elif sums.failing_since and now - sums.failing_since >= FAILING_FOR:
        return (
            f"{trial.challenger} failed for {failed} of its last {len(sums.recent_failures)} tips, and "
            f"{trial.fallback} answered them. The last cause: {sums.challenger.last_failure}"
        )
    return ""


@transaction.atomic
def _stop(trial: Trial, fault: str, because: str, result: TrialResult) -> None:
    if stop_trial(trial, None, because):
        news = f"stopped, since {trial.challenger} {fault}"
        _alert(trial, "trial stopped", news, result, f"Everyone gets {trial.control} again.", because)


def _alert(trial: Trial, kind: str, news: str, result: TrialResult, step: str, cause: str = "") -> None:
    subject = f"{'Practice trial' if trial.practice else 'Trial'} {trial.pk}: {news}"
    body = "\n".join([cause or result.sentence, *result.caveats, step])
    raise_alert(f"{kind} {trial.pk}", kind, subject, body, trial.get_absolute_url())
