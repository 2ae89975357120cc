"""Repeating work on its own copy of a scenario that has since been edited, renamed or deleted."""

from typing import Any, Protocol
from uuid import UUID

from oo_admin.jobs.models import Job
from oo_admin.jobs.subjects import subject_of
from simulations.records.scenario import Scenario
from simulations.runs.choices import scenario_named

_PREFIX = "as-in:"


class Work(Protocol):
    """A run, a sweep, a tuning cycle or an evaluation."""

    pk: Any

    @property
    def frozen_scenario(self) -> Scenario: ...


def scenario_choice(work: Work) -> str:
    """The value with which a `WorldForm` gives just the scenario that this had."""
    scenario = work.frozen_scenario
    return scenario.name if scenario_named(scenario.name) == scenario else f"{_PREFIX}{work.pk}"


def earlier_scenario(choice: str) -> Scenario | None:
    """None for a name, and for work that has been deleted."""
    if not choice.startswith(_PREFIX):
        return None
    try:
        job = Job.objects.get(pk=UUID(choice.removeprefix(_PREFIX)))
    except (ValueError, Job.DoesNotExist):
        return None
    return getattr(subject_of(job), "frozen_scenario", None)
