"""Starting a night, and starting it again. Whoever does either holds the schedule's lock."""

from datetime import datetime

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from oo_admin import audit
from oo_admin.errors import InvalidInput
from oo_admin.jobs.idempotency import start_once, started_with
from oo_admin.jobs.models import Status
from oo_admin.jobs.services import retry_job
from oo_admin.models import lock_row
from simulations.nightly.models import Night, NightStatus, Schedule
from simulations.nightly.plan import is_outdated, plan_night
from simulations.nightly.retraining import start_retraining
from simulations.nightly.selectors import night_under_way
from simulations.nightly.tuning import start_tunings
from simulations.runs.services import start_run


class Busy(Exception):
    """Another night of the schedule is under way."""

    def __init__(self, night: Night) -> None:
        super().__init__(f"The night of {night.time} is still under way.")
        self.night = night


def lock(schedule: Schedule) -> None:
    """Until the transaction ends. Raises `Schedule.DoesNotExist`."""
    schedule.refresh_from_db(from_queryset=Schedule.objects.select_for_update())


def start_runs(night: Night, user: User | None = None, here: bool = False) -> None:
    """A night that cannot be planned fails, and is closed like any other."""
    try:
        config, canary = plan_night(night.schedule, night.slot)
    except InvalidInput as refusal:
        night.status = NightStatus.FAILED
        night.cause = f"It could not start. {refusal.reasons}"
        night.run = night.canary = None
    else:
        night.canary = start_run(canary, user, name=f"Fixed seed: {night}", here=here)
        night.run = start_run(config, user, name=f"Night: {night}", here=here)
        start_tunings(night, config.seed, user, here)
        start_retraining(night, user, here)
    night.save()


@transaction.atomic
def run_now(schedule: Schedule, user: User, key: str = "") -> Night:
    """An extra night. A repeated `key` gives the night that it first started. Raises `Busy`."""
    night = Night(schedule=schedule, manual=True)

    def store() -> None:
        night.slot = timezone.now()
        night.save()
        start_runs(night, user)
        audit.record(user, night, audit.Action.STARTED, "Run now.")

    lock(schedule)
    if earlier := started_with(Night, user, key):
        return earlier
    _require_idle(schedule)
    return start_once(night, user, key, store)


@transaction.atomic
def take_slot(schedule: Schedule, slot: datetime) -> tuple[Night, bool]:
    """The slot's night, and whether its runs are now the caller's to do. Raises `Busy`."""
    lock(schedule)
    if night := schedule.nights.filter(slot=slot).first():
        return night, retry_night(night, None, here=True)
    _require_idle(schedule)
    night = schedule.nights.create(slot=slot)
    start_runs(night, here=True)
    audit.record(None, night, audit.Action.STARTED, "From the command line.")
    return night, True


@transaction.atomic
def retry_night(night: Night, user: User | None, here: bool = False) -> bool:
    """Go on with a failed night or run a missed one, as the schedule now stands.

    Returns whether it was either. Raises `Busy`.
    """
    lock(night.schedule)
    lock_row(night)
    if not night.can_retry:
        return False
    _require_idle(night.schedule)
    reopen(night)
    if night.run and night.run.job.status != Status.DONE and not is_outdated(night):
        for run in night.runs:
            retry_job(run.job, user)
    else:
        start_runs(night, user, here)
    audit.record(user, night, audit.Action.RETRIED, f"Attempt {night.attempt}.")
    return True


def reopen(night: Night) -> None:
    night.status, night.cause, night.findings, night.closed_at = NightStatus.RUNNING, "", None, None
    night.attempt += 1
    night.save()


def _require_idle(schedule: Schedule) -> None:
    if night := night_under_way(schedule):
        raise Busy(night)
