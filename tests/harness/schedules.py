"""Schedules whose nights take a moment."""

from datetime import UTC, datetime

from oo_admin.jobs.execution import execute_here
from simulations.nightly.models import Schedule

SMALL = {"n_users": 6, "n_rounds": 3, "challengers": ["linucb-v2"]}


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def small_schedule(name="small", **fields):
    return Schedule.objects.update_or_create(name=name, defaults=SMALL | fields)[0]


def finish_runs(night):
    for run in night.runs:
        execute_here(run.job)
