from collections.abc import Callable
from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HTMX_STOP_POLLING, trigger_client_event

from oo_admin.jobs.models import ACTIVE, Job
from oo_admin.jobs.progress import Progress, progress_of
from oo_admin.jobs.services import cancel_job, retry_job
from oo_admin.pages.access import requires
from oo_admin.pages.requests import next_url, user_of


@require_safe
@never_cache
def progress(request: HttpRequest, pk: UUID) -> HttpResponse:
    return answer_poll(request, Job.objects.filter(pk=pk), progress_of)


def answer_poll(
    request: HttpRequest, watched: QuerySet[Job], measure: Callable[[Job], Progress]
) -> HttpResponse:
    if job := watched.filter(status__in=ACTIVE).first():
        return render(request, "jobs/progress.html", {"job": job, "progress": measure(job)})
    # HX-Refresh would leave the poll running, and each poll would restart a reload that takes over a second.
    ended = HttpResponse(status=HTMX_STOP_POLLING, headers={"HX-Reswap": "none"})
    return trigger_client_event(ended, "oo:reload")


@requires("jobs.change_job")
@require_POST
def cancel(request: HttpRequest, pk: UUID) -> HttpResponse:
    if not cancel_job(get_object_or_404(Job, pk=pk), user_of(request)):
        messages.info(request, "It had already ended, so there was nothing to cancel.")
    return redirect(next_url(request))


@requires("jobs.change_job")
@require_POST
def retry(request: HttpRequest, pk: UUID) -> HttpResponse:
    if not retry_job(get_object_or_404(Job, pk=pk), user_of(request)):
        messages.info(request, "It is under way or done, so there was nothing to retry.")
    return redirect(next_url(request))
