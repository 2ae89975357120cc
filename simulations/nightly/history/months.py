"""The calendar of nights, in the schedule's time zone."""

import calendar
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from django.db.models import Q

from simulations.nightly.history.entries import NightEntry
from simulations.nightly.models import NightStatus, Schedule

_NIGHTS_IN_A_DAY = 6


@dataclass(frozen=True)
class Day:
    number: int
    entries: list[NightEntry]
    more: int


@dataclass(frozen=True)
class Month:
    first: date
    weeks: list[list[Day | None]]


def month_named(text: str) -> date | None:
    """`text` is YYYY-MM, or anything."""
    try:
        first = date.fromisoformat(f"{text}-01")
    except ValueError:
        return None
    return first if 1970 < first.year < 9000 else None


def shifted(first: date, months: int) -> date:
    year, month = divmod(12 * first.year + first.month - 1 + months, 12)
    return date(year, month + 1, 1)


def month_of(schedule: Schedule, first: date) -> Month:
    start, end = (datetime.combine(day, time(), schedule.zone) for day in (first, shifted(first, 1)))
    by_day = defaultdict(list)
    nights = schedule.nights.filter(slot__range=(start, end - timedelta.resolution))
    alone = Q(findings__readings__1__isnull=True)
    brief = nights.defer("findings").annotate(had_no_challenger=alone)  # type: ignore[no-redef]
    for night in brief.order_by("slot"):
        by_day[night.local_slot.day].append(night)

    def day(number: int) -> Day:
        """A crowded day shows the nights that were not quiet, and then the latest."""
        ranked = sorted(by_day[number], key=lambda night: night.status != NightStatus.OK)
        shown = sorted(ranked[-_NIGHTS_IN_A_DAY:], key=lambda night: night.slot)
        return Day(number, [NightEntry(night) for night in shown], len(ranked) - len(shown))

    weeks = calendar.Calendar().monthdayscalendar(first.year, first.month)
    return Month(first, [[day(number) if number else None for number in week] for week in weeks])
