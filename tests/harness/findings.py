"""Nights that are run and closed in the test's own process."""

from datetime import UTC, datetime, timedelta

from oo_admin.jobs.execution import execute_here
from simulations.nightly.assessment import close_night
from simulations.nightly.findings import Findings
from simulations.nightly.models import Night
from simulations.nightly.plan import plan_night
from simulations.runs.services import start_run


def slot_of(day):
    return datetime(2026, 11, 15, 2, tzinfo=UTC) + timedelta(days=day)


def ended_night(schedule, day):
    run, canary = (start_run(config, here=True) for config in plan_night(schedule, slot_of(day)))
    execute_here(run.job)
    execute_here(canary.job)
    return Night.objects.get(pk=schedule.nights.create(slot=slot_of(day), run=run, canary=canary).pk)


def closed_night(schedule, day, **trouble):
    """`trouble` is the status and cause of a night without runs."""
    night = schedule.nights.create(slot=slot_of(day), **trouble) if trouble else ended_night(schedule, day)
    close_night(night)
    return night


def findings_of(night):
    return Findings.model_validate(night.findings)
