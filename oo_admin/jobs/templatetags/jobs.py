"""`{% load jobs %}`: any kind of job on a page. See docs/pages.md."""

from typing import Any

from django import template
from django.urls import reverse

from oo_admin.jobs.models import Job, Status
from oo_admin.jobs.progress import Progress, progress_of

register = template.Library()

_LOG_LINES = 50
_TONES = {Status.RUNNING: "info", Status.WAITING: "unsure", Status.DONE: "good", Status.FAILED: "bad"}


@register.inclusion_tag("jobs/status.html")
def job_status(job: Job) -> dict[str, Any]:
    return {"job": job, "tone": _TONES.get(Status(job.status), "plain")}


@register.inclusion_tag("jobs/polled.html")
def job_progress(job: Job, progress: Progress | None = None, route: str = "") -> dict[str, Any]:
    """Keeps itself up to date, and reloads the page when the job ends."""
    url = reverse(route or "jobs:progress", args=[job.pk])
    return {"job": job, "progress": progress or progress_of(job), "url": url}


@register.inclusion_tag("jobs/panel.html", takes_context=True)
def job_panel(
    context: template.RequestContext,
    job: Job,
    step: str = "step",
    progress: Progress | None = None,
    route: str = "",
) -> dict[str, Any]:
    """For a job that is not done: progress and Cancel, or cause, log and Retry. `step` names its steps.

    A job that measures itself gives its `progress` now, and the `route` that is polled for more.
    """
    log = list(job.log.reverse()[: _LOG_LINES + 1]) if job.can_retry else []
    return {
        "job": job,
        "step": step,
        "progress": progress,
        "route": route,
        "log": log[:_LOG_LINES][::-1],
        "log_is_cut": len(log) > _LOG_LINES,
        "may_change": context.request.user.has_perm("jobs.change_job"),
        "next": context.request.get_full_path(),
    }
