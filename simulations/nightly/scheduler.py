"""The scheduler's chore: close the nights that have ended, and start those that are due."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django.conf import settings
from django.db import OperationalError, transaction
from django.db.models import F, Q
from django.utils import timezone

from oo_admin.jobs.models import ACTIVE, Status
from simulations.nightly.assessment import close_night
from simulations.nightly.models import Night, NightStatus, Schedule
from simulations.nightly.nights import lock, reopen, start_runs
from simulations.nightly.notifications import announce_stall, had_stalled
from simulations.nightly.selectors import (
    CLOCK_SKEW,
    ended_nights,
    night_under_way,
    skips_ahead,
    stalled_night,
    upcoming_slot,
)
from simulations.nightly.side_jobs import announce_failures
from simulations.nightly.slots import latest_slots
from simulations.records.result import Outcome

logger = logging.getLogger(__name__)

# Of one gap, only so many of the latest slots are recorded.
MAX_MISSED = 400


def advance_nights() -> None:
    _follow_corrected_clock()
    _follow_retried_runs()
    for night in ended_nights():
        with _apart(night):
            close_night(night)
    _report_stalls()
    announce_failures()
    if settings.OO_FIRE_SCHEDULES:
        now = timezone.now()
        for schedule in Schedule.objects.filter(Q(next_slot=None) | Q(next_slot__lte=now), paused=False):
            with _apart(schedule):
                fire(schedule, now)


@transaction.atomic
def fire(schedule: Schedule, now: datetime) -> None:
    """Start the latest slot that is due and record the earlier ones as missed. A slow night delays this."""
    lock(schedule)
    if schedule.paused:
        return
    if schedule.next_slot:
        if schedule.next_slot > now or night_under_way(schedule):
            return
        # One slot to run, and one more than are recorded, to tell whether there were more.
        due = latest_slots(schedule.cron, schedule.zone, schedule.next_slot, now, MAX_MISSED + 2)
        taken = set(schedule.nights.filter(slot__gte=min(due, default=now)).values_list("slot", flat=True))
        if missed := [slot for slot in due[:-1] if slot not in taken]:
            _record_missed(schedule, missed)
        if due and due[-1] not in taken:
            start_runs(schedule.nights.create(slot=due[-1]))
    schedule.next_slot = upcoming_slot(schedule, now)
    schedule.save(update_fields=["next_slot"])


def _record_missed(schedule: Schedule, slots: list[datetime]) -> None:
    """Only the newest is left to be closed, so that there is one alert for them all."""
    runs_then = Q(run__job__created_at__lte=slots[-1], run__job__finished_at__gte=slots[-1])
    was_busy = schedule.nights.filter(runs_then).exists()
    cause = "An earlier night was still under way." if was_busy else "The scheduler was not running."
    *earlier, newest = slots[-MAX_MISSED:]
    Night.objects.bulk_create(
        Night(schedule=schedule, slot=slot, status=NightStatus.MISSED, cause=cause, closed_at=timezone.now())
        for slot in earlier
    )
    if earlier:
        count = f"More than {MAX_MISSED}" if len(slots) > MAX_MISSED else len(slots)
        cause += f" {count} nights were missed, of which this is the last."
    schedule.nights.create(slot=newest, status=NightStatus.MISSED, cause=cause)


def _follow_corrected_clock() -> None:
    """While the clock ran ahead, slots that are still to come were passed over and recorded as missed."""
    now = timezone.now()
    for schedule in Schedule.objects.all():
        not_missed = schedule.nights.filter(status=NightStatus.MISSED, slot__gt=now + CLOCK_SKEW)
        with _apart(schedule):
            if skips_ahead(schedule, now) or not_missed.exists():
                with transaction.atomic():
                    lock(schedule)
                    logger.warning("The clock was put back, so schedule %s goes on from now.", schedule.pk)
                    schedule.nights.filter(status=NightStatus.MISSED, slot__gt=now).delete()
                    schedule.next_slot = upcoming_slot(schedule, now)
                    schedule.save(update_fields=["next_slot"])


def _report_stalls() -> None:
    """A stalled night neither closes nor lets the next one start, so nothing else would alert."""
    for schedule in Schedule.objects.filter(nights__status=NightStatus.RUNNING).distinct():
        if (night := stalled_night(schedule, timezone.now())) and not had_stalled(night):
            announce_stall(night)


def _follow_retried_runs() -> None:
    """A run can be retried on its own page, and its night must not stay failed."""
    succeeded = Q(run__job__status=Status.DONE, run__job__finished_at__gt=F("closed_at"))
    retried = Night.objects.filter(
        Q(run__job__status__in=ACTIVE) | (succeeded & ~Q(run__outcome=Outcome.INVALID)),
        status=NightStatus.FAILED,
        closed_at__isnull=False,
    )
    for night in retried.select_related("schedule"):
        with _apart(night), transaction.atomic():
            lock(night.schedule)
            if current := retried.filter(pk=night.pk).first():
                reopen(current)


@contextmanager
def _apart(subject: Night | Schedule) -> Iterator[None]:
    """One schedule's trouble must not stop the others."""
    try:
        yield
    except OperationalError:
        raise
    except Exception:
        logger.exception(
            "Could not deal with %s %s. It will be tried again.", subject._meta.model_name, subject.pk
        )
