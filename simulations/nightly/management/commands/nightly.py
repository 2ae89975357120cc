from argparse import ArgumentParser
from datetime import date, datetime
from pathlib import Path
from typing import Any

from django.utils import timezone

from oo_admin.alerts.delivery import deliver_due
from oo_admin.commands import BadInput, ConsoleCommand, WorkFailed
from oo_admin.files import check_writable
from simulations.nightly.models import Night, NightStatus, Schedule
from simulations.nightly.slots import in_words, slot_on
from simulations.nightly.terminal import night_document, run_slot
from simulations.runs.selectors import result_of
from simulations.runs.terminal import deliver

_FIRST_SCHEDULE = "nightly"
_YEARS = range(1970, 3000)


class Command(ConsoleCommand):
    help = "Run a schedule's night in this process. Repeated for a date, it writes the same result."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["run"])
        parser.add_argument("--schedule", metavar="NAME", help="default: the only one, or else 'nightly'")
        parser.add_argument("--date", metavar="YYYY-MM-DD", help="in the schedule's zone (default: today)")
        parser.add_argument("--no-events", action="store_true", help="leave the events out of the file")
        parser.add_argument("--out", type=Path, metavar="FILE", help="write the result here, as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        schedule = _schedule(options["schedule"])
        slot = _slot(schedule, options["date"])
        check_writable(options["out"])
        if slot > timezone.now():
            self.stderr.write("This slot has not come yet. It runs now, and not again.", style_func=str)
        night = run_slot(schedule, slot)
        deliver_due()
        self._write(night, options["out"], with_events=not options["no_events"])
        if night.status == NightStatus.FAILED:
            raise WorkFailed(f"The night failed. {night.cause}")
        if night.run is None:
            raise WorkFailed("The night is done, but its run was deleted, so there is no result to write.")

    def _write(self, night: Night, out: Path | None, with_events: bool) -> None:
        self.stdout.write(f"{night} {night.schedule.time_zone}: {night.status}.")
        for tuning in night.tunings.all():
            self.stdout.write(f"{tuning}: {tuning.standing or tuning.job.status}.")
        if night.run is None or result_of(night.run) is None:
            return
        if with_events and night.run.events_pruned_at:
            self.stderr.write("The run's events were pruned, so the file has none.", style_func=str)
            with_events = False
        deliver(night.run, out, with_events, more={"night": night_document(night)})


def _schedule(name: str | None) -> Schedule:
    schedules = {each.name: each for each in Schedule.objects.order_by("name")}
    if not schedules:
        raise BadInput("--schedule: there is no schedule. Add one in the console, under Nightly.")
    if name is None and len(schedules) == 1:
        (name,) = schedules
    if found := schedules.get(_FIRST_SCHEDULE if name is None else name):
        return found
    problem = "there are several" if name is None else f"there is none named '{name}'"
    raise BadInput(f"--schedule: {problem}. Choose from {', '.join(schedules)}.")


def _slot(schedule: Schedule, text: str | None) -> datetime:
    now = timezone.now()
    try:
        day = now.astimezone(schedule.zone).date() if text is None else date.fromisoformat(text)
    except ValueError:
        raise BadInput(f"--date: '{text}' is not a date such as 2026-01-31.") from None
    if day.year not in _YEARS:
        raise BadInput(f"--date: the year must be from {_YEARS[0]} to {_YEARS[-1]}.")
    if slot := slot_on(schedule.cron, schedule.zone, day, now):
        return slot
    raise BadInput(f"--date: {schedule} has no slot on {day}. It fires: {in_words(schedule.cron)}.")
