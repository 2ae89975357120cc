"""Where each schedule stands, for the list and the home page."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from simulations.nightly.history.entries import Entry
from simulations.nightly.models import Night, Schedule
from simulations.nightly.selectors import last_night, overdue_slot, upcoming_slot
from simulations.nightly.slots import in_words


@dataclass(frozen=True)
class Standing:
    schedule: Schedule
    last: Night | None
    upcoming: datetime | None
    overdue: datetime | None

    @property
    def timing(self) -> str:
        return f"{in_words(self.schedule.cron)}, {self.schedule.time_zone}"

    @property
    def is_news(self) -> bool:
        """A paused schedule has none, unless it has just been run by hand or by the command."""
        is_recent = self.last is not None and self.last.slot > timezone.now() - timedelta(days=2)
        return is_recent or not self.schedule.paused

    @property
    def entry(self) -> Entry | None:
        return Entry(self.last) if self.last else None


def standings() -> list[Standing]:
    now = timezone.now()
    return [
        Standing(each, last_night(each, now), upcoming_slot(each, now), overdue_slot(each, now))
        for each in Schedule.objects.order_by("paused", "name")
    ]
