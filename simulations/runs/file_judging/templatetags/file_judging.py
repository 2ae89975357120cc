"""`{% load file_judging %}`: what a waiting run's page asks for."""

from typing import Any

from django import template

from simulations.runs.file_judging.forms import ResponsesForm
from simulations.runs.file_judging.selectors import open_wave
from simulations.runs.judges.by_file.responses import DEFAULT_DWELL_MS
from simulations.runs.models import Run

register = template.Library()


@register.inclusion_tag("file_judging/wave.html", takes_context=True)
def wave_panel(context: template.RequestContext, run: Run) -> dict[str, Any]:
    """After a refused upload, the page's context has its form and its problems."""
    return {
        "run": run,
        "wave": open_wave(run),
        "default_dwell_ms": DEFAULT_DWELL_MS,
        "may_upload": context.request.user.has_perm("runs.add_run"),
        "form": context.get("responses_form") or ResponsesForm(),
        "problems": context.get("problems"),
        "more_problems": context.get("more_problems"),
    }
