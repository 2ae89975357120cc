"""`{% load runs %}`: verdicts as they look everywhere, and the panels of the home and status pages."""

from typing import Any

from django import template
from django.conf import settings
from django.db.models import Q

from oo_admin.figures import signed
from oo_admin.jobs.models import UNFINISHED, Status
from simulations.records.result import Outcome
from simulations.runs.models import Run
from simulations.runs.tables import listed_runs

register = template.Library()

# Tone and icon.
_LOOKS: dict[str | None, tuple[str, str]] = {
    Outcome.BETTER: ("good", "trending-up"),
    Outcome.WORSE: ("bad", "trending-down"),
    Outcome.EQUIVALENT: ("info", "equal"),
    Outcome.INCONCLUSIVE: ("unsure", "help"),
    Outcome.LOSES_USERS: ("bad", "trending-down"),
    Outcome.INVALID: ("bad", "alert"),
}
_NO_VERDICT = ("plain", "info")
_RUNS_IN_A_PANEL = 5


@register.filter
def tone(outcome: str | None) -> str:
    return _LOOKS.get(outcome, _NO_VERDICT)[0]


@register.filter
def points(difference: float) -> str:
    """A difference between two rates, in percentage points."""
    return signed(100 * difference, 1)


@register.inclusion_tag("runs/outcome.html")
def outcome_pill(outcome: str | None) -> dict[str, Any]:
    return {"outcome": outcome, "icon_name": _LOOKS.get(outcome, _NO_VERDICT)[1]}


@register.inclusion_tag("runs/state.html")
def run_state(run: Run) -> dict[str, Any]:
    """The verdict's outcome, or the status until there is one."""
    return {"run": run}


@register.inclusion_tag("runs/home_panels.html")
def run_panels() -> dict[str, Any]:
    active = listed_runs().filter(job__status__in=UNFINISHED)
    ended = listed_runs().filter(job__status__in=[Status.DONE, Status.FAILED]).order_by("-job__finished_at")
    # A night's small run on the fixed seed is there to explain a change: its verdict is not news.
    ended = ended.filter(canary_of=None)
    # Nor must a week of nights push out what people ran.
    of_last_night = ended.exclude(night=None).values_list("pk", flat=True).first()
    ended = ended.filter(Q(night=None) | Q(pk=of_last_night))
    return {
        "active": active[:_RUNS_IN_A_PANEL],
        "more_active": max(active.count() - _RUNS_IN_A_PANEL, 0),
        "ended": ended[:_RUNS_IN_A_PANEL],
    }


@register.inclusion_tag("runs/stored_events.html")
def stored_events() -> dict[str, Any]:
    return {"retention_days": settings.OO_EVENT_RETENTION_DAYS}
