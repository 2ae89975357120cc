"""When a cron expression fires. Every slot is in UTC."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from itertools import islice, takewhile
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from oo_admin.errors import InvalidInput

_TIME_OF_DAY = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)", re.ASCII)
_DAILY = re.compile(r"(\d+) (\d+) \* \* \*", re.ASCII)
_SECOND = timedelta(seconds=1)


def parse_cron(text: str) -> str:
    """The cron expression for a time of day or an expression. Raises `InvalidInput`."""
    cron = " ".join(text.split())
    if clock := _TIME_OF_DAY.fullmatch(cron):
        return f"{int(clock[2])} {int(clock[1])} * * *"
    if len(cron.split()) != 5 or not cron.isascii():
        problem = "Give a time such as 02:00, or five cron fields: minute, hour, day, month and weekday."
        raise InvalidInput({"cron": problem})
    try:
        first = next(CronSim(cron, datetime.now(UTC)), None)
    except CronSimError as error:
        raise InvalidInput({"cron": f"{error} in this cron expression."}) from None
    if first is None:
        raise InvalidInput({"cron": "This cron expression never fires."})
    return cron


def as_typed(cron: str) -> str:
    """The time of day, if that is all the expression says."""
    daily = _DAILY.fullmatch(cron)
    return f"{int(daily[2]):02}:{int(daily[1]):02}" if daily else cron


def in_words(cron: str) -> str:
    typed = as_typed(cron)
    return CronSim(cron, datetime.now(UTC)).explain() if typed == cron else f"Every day at {typed}"


@cache
def zone_names() -> list[str]:
    # "localtime" would mean something else on each machine.
    return sorted(available_timezones() - {"localtime", "Factory"})


def parse_zone(text: str) -> str:
    """Raises `InvalidInput`."""
    for name in zone_names():
        if name.lower() == text.lower():
            return name
    raise InvalidInput({"time_zone": "There is no such time zone. Give a name such as Europe/Berlin or UTC."})


def slots_after(cron: str, zone: ZoneInfo, moment: datetime) -> Iterator[datetime]:
    for firing in CronSim(cron, moment.astimezone(zone)):
        # Around a change of the clocks, cronsim can give a moment twice, or one that has passed.
        if (slot := firing.astimezone(UTC)) > moment:
            moment = slot
            yield slot


def latest_slots(cron: str, zone: ZoneInfo, first: datetime, last: datetime, limit: int) -> list[datetime]:
    """The last `limit` slots from `first` to `last` inclusive. The work does not grow with the span."""
    backwards = CronSim(cron, last.astimezone(zone), reverse=True)
    # Going back only finds where to begin. The spare steps cover a change of the clocks.
    recent = list(islice(takewhile(lambda firing: firing >= first, backwards), limit + 60))
    start = recent[-1].astimezone(UTC) if len(recent) == limit + 60 else first
    return list(takewhile(lambda slot: slot <= last, slots_after(cron, zone, start - _SECOND)))[-limit:]


def slot_on(cron: str, zone: ZoneInfo, day: date, now: datetime) -> datetime | None:
    """The latest of a local day's slots that has come, or else its first."""
    midnight = datetime.combine(day, time(), zone).astimezone(UTC)
    slots = slots_after(cron, zone, midnight - _SECOND)
    of_day = list(takewhile(lambda slot: slot.astimezone(zone).date() <= day, slots))
    return max((slot for slot in of_day if slot <= now), default=of_day[0]) if of_day else None
