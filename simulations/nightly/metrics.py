"""The metrics of schedules and their nights."""

from collections.abc import Iterator

from django.db.models import Count
from django.utils import timezone

from oo_admin.metrics.families import Metric, gauge
from simulations.nightly.models import Night, NightStatus, Schedule
from simulations.nightly.selectors import overdue_slot, stalled_night


def collect() -> Iterator[Metric]:
    now, schedules = timezone.now(), list(Schedule.objects.order_by("name"))
    counts = Night.objects.values_list("schedule", "status").annotate(Count("pk"))
    stored = {(schedule, status): count for schedule, status, count in counts}
    nights = [
        (each.name, status, stored.get((each.pk, status), 0))
        for each in schedules
        for status in NightStatus.values
    ]
    yield gauge("oo_nights", "Stored nights.", ["schedule", "status"], nights)

    closed = Night.objects.exclude(closed_at=None).order_by("-slot").values_list("status", "slot")
    last = [(each.name, *night) for each in schedules for night in closed.filter(schedule=each)[:1]]
    yield gauge(
        "oo_last_night_status",
        "1 for the status of the latest night that has ended.",
        ["schedule", "status"],
        [(name, status, status == found) for name, found, _ in last for status in NightStatus.values],
    )
    slots = [(name, slot.timestamp()) for name, _, slot in last]
    yield gauge("oo_last_night_timestamp_seconds", "When that night was due.", ["schedule"], slots)
    overdue = [(each.name, bool(overdue_slot(each, now) or stalled_night(each, now))) for each in schedules]
    yield gauge("oo_night_overdue", "1 if a night is overdue or has stalled.", ["schedule"], overdue)
