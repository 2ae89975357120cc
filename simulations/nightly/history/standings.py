"""Where each schedule stands, for its page, the list and the home page."""

from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from simulations.nightly.history.entries import NightEntry
from simulations.nightly.models import Night, Schedule
from simulations.nightly.plan import challengers_of
from simulations.nightly.selectors import last_night, overdue_slot, stalled_night, upcoming_slot
from simulations.nightly.slots import in_words


@dataclass(frozen=True)
class ScheduleStanding:
    schedule: Schedule
    last: Night | None
    upcoming: str
    overdue: str | None
    stalled: Night | None

    @property
    def timing(self) -> str:
        return f"{in_words(self.schedule.cron)}, {self.schedule.time_zone}"

    @property
    def has_challengers(self) -> bool:
        return bool(challengers_of(self.schedule))

    @property
    def is_news(self) -> bool:
        """A paused schedule has none, unless it has just been run by hand or by the command."""
        is_recent = self.last is not None and self.last.slot > timezone.now() - timedelta(days=2)
        return is_recent or self.stalled is not None or not self.schedule.paused

    @property
    def entry(self) -> NightEntry | None:
        return NightEntry(self.last) if self.last else None


def schedule_standing(schedule: Schedule) -> ScheduleStanding:
    now = timezone.now()
    overdue = overdue_slot(schedule, now)
    return ScheduleStanding(
        schedule,
        last=last_night(schedule, now),
        upcoming=schedule.time_of(upcoming_slot(schedule, now)),
        overdue=schedule.time_of(overdue) if overdue else None,
        stalled=stalled_night(schedule, now),
    )


def standings() -> list[ScheduleStanding]:
    return [schedule_standing(each) for each in Schedule.objects.order_by("paused", "name")]
