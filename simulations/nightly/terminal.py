"""Doing a night from a command, with or without workers and a scheduler."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any

from oo_admin.commands import WorkFailed
from oo_admin.jobs.models import Job, Role
from oo_admin.jobs.presence import alive
from oo_admin.jobs.progress import Progress, progress_of
from oo_admin.jobs.terminal import wait_for
from simulations.nightly.assessment import close_night
from simulations.nightly.models import Night, Schedule
from simulations.nightly.nights import Busy, take_slot
from simulations.nightly.selectors import ended_nights
from simulations.nightly.side_jobs import announce_failures
from simulations.tuning.progress import progress_of_cycle


def run_slot(schedule: Schedule, slot: datetime) -> Night:
    """The slot's night, closed. A night of the schedule that is under way is finished first."""
    while True:
        _close_ended(schedule)
        try:
            night, is_ours = take_slot(schedule, slot)
        except Busy as busy:
            _finish_runs(busy.night, is_ours=False)
        else:
            _finish_runs(night, is_ours)
            _close_ended(schedule)
            for tuning in night.tunings.all():
                _finish(tuning.job, "Tuning", is_ours, progress_of_cycle)
            if night.training:
                _finish(night.training.job, "Training", is_ours, progress_of)
            announce_failures()
            return Night.objects.get(pk=night.pk)


def _finish_runs(night: Night, is_ours: bool) -> None:
    for run in night.runs:
        _finish(run.job, "Simulating", is_ours, progress_of)


def _finish(job: Job, label: str, is_ours: bool, measure: Callable[[Job], Progress]) -> None:
    if job.is_active:
        # The night tells of a failure.
        with suppress(WorkFailed):
            wait_for(job, label, here=is_ours or not alive(Role.WORKER).exists(), measure=measure)


def _close_ended(schedule: Schedule) -> None:
    for night in ended_nights().filter(schedule=schedule):
        close_night(night)


def night_document(night: Night) -> dict[str, Any]:
    """The `night` object of the result file."""
    return {
        "schedule": night.schedule.name,
        "slot": f"{night.slot:%Y-%m-%dT%H:%M:%SZ}",
        "status": night.status,
        "cause": night.cause,
        "findings": night.findings,
    }
