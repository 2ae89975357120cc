"""What maintainers do with schedules."""

from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.utils import timezone

from oo_admin import audit
from oo_admin.errors import InvalidInput
from simulations.nightly.models import Schedule
from simulations.nightly.nights import Busy, lock
from simulations.nightly.selectors import night_under_way, upcoming_slot


@transaction.atomic
def save_schedule(schedule: Schedule, fields: Mapping[str, Any], user: User | None) -> Schedule:
    """Create or change it. Raises `InvalidInput` if the name is taken."""
    is_new = schedule.pk is None
    if not is_new:
        lock(schedule)
    changes = {name: value for name, value in fields.items() if is_new or getattr(schedule, name) != value}
    if not changes:
        return schedule
    for name, value in changes.items():
        setattr(schedule, name, value)
    if changes.keys() & {"cron", "time_zone", "paused"}:
        schedule.next_slot = upcoming_slot(schedule, timezone.now())
    try:
        schedule.save()
    except IntegrityError:
        raise InvalidInput({"name": "Another schedule has this name."}) from None
    audit.record(user, schedule, audit.Action.CREATED if is_new else audit.Action.CHANGED, _told(changes))
    return schedule


def _told(changes: Mapping[str, Any]) -> str:
    if changes.keys() == {"paused"}:
        return "Paused." if changes["paused"] else "Resumed."
    # A ping URL is a secret: whoever has it can silence the monitor.
    told = (name if name == "ping_url" else f"{name} = {value}" for name, value in changes.items())
    return f"Set {', '.join(told)}."


@transaction.atomic
def delete_schedule(schedule: Schedule, user: User | None) -> None:
    """Its nights go with it, and their runs stay. Raises `Busy`."""
    lock(schedule)
    if night := night_under_way(schedule):
        raise Busy(night)
    audit.record(user, schedule, audit.Action.DELETED, f"With its nights: {schedule.nights.count():,}.")
    schedule.delete()
