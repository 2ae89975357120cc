from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Max, Q, QuerySet

from oo_admin.jobs.models import ACTIVE, Step
from simulations.nightly.models import Night, Schedule
from simulations.nightly.slots import latest_slots, slots_after

# How long after its slot a night may start without being overdue.
GRACE = timedelta(minutes=15)
# How far the clocks of two machines may differ.
CLOCK_SKEW = timedelta(minutes=1)

_HAS_ACTIVE_RUN = Q(run__job__status__in=ACTIVE) | Q(canary__job__status__in=ACTIVE)


def night_under_way(schedule: Schedule) -> Night | None:
    return schedule.nights.filter(_HAS_ACTIVE_RUN, closed_at=None).first()


def stalled_night(schedule: Schedule, now: datetime) -> Night | None:
    """The night under way, if none of its steps has been queued or begun for a long while."""
    night = night_under_way(schedule)
    if night is None:
        return None
    steps = Step.objects.filter(job__in=[run.job for run in night.runs])
    moved = steps.aggregate(Max("available_at"), Max("job__last_claimed_at")).values()
    patience = max(GRACE, 2 * timedelta(seconds=settings.OO_STEP_DEADLINE))
    return night if max(filter(None, moved), default=now) < now - patience else None


def ended_nights() -> QuerySet[Night]:
    """Those that wait to be closed, oldest first, since each is judged against the ones before it."""
    return Night.objects.filter(closed_at=None).exclude(_HAS_ACTIVE_RUN).order_by("slot")


def last_night(schedule: Schedule, now: datetime) -> Night | None:
    return nights_so_far(schedule, now).first()


def nights_so_far(schedule: Schedule, now: datetime) -> QuerySet[Night]:
    """Newest first. The command can run a night ahead of its slot: today's counts, next year's does not."""
    return schedule.nights.filter(slot__lt=now + timedelta(days=1)).order_by("-slot")


def upcoming_slot(schedule: Schedule, now: datetime) -> datetime | None:
    return None if schedule.paused else next(slots_after(schedule.cron, schedule.zone, now), None)


def skips_ahead(schedule: Schedule, now: datetime) -> bool:
    """Whether it waits for a later slot than the next, as it does once a clock that ran ahead is put back."""
    upcoming = upcoming_slot(schedule, now + CLOCK_SKEW)
    return bool(schedule.next_slot and upcoming and schedule.next_slot > upcoming)


def overdue_slot(schedule: Schedule, now: datetime) -> datetime | None:
    """The latest slot that should have started by now, unless it or a later one has."""
    if schedule.next_slot is None or schedule.next_slot > now - GRACE:
        return None
    due = latest_slots(schedule.cron, schedule.zone, schedule.next_slot, now - GRACE, limit=1)
    if not due or schedule.nights.filter(manual=False, slot__range=(due[0], now)).exists():
        return None
    return due[0]
