from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from simulations.runs.models import Run
from simulations.runs.report import report_download
from simulations.runs.result_file import result_json
from simulations.runs.selectors import has_events, result_of

# For telling people the size beforehand.
BYTES_PER_EVENT = 320
LARGE_FILE = 100 * 2**20


@require_safe
def result_file(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    run = get_object_or_404(Run.objects.select_related("job"), pk=pk)
    result, with_events = result_of(run), request.GET.get("events") == "1"
    if result is None:
        messages.error(request, "This run has not finished, so there is no result to download.")
        return redirect(run)
    # Once streaming has begun, a failure could only cut the file short.
    if with_events and not has_events(run):
        messages.error(request, "This run’s events are no longer stored. The result without them still is.")
        return redirect(run)
    filename = f"run-{run.pk}{'-events' if with_events else ''}.json"
    return StreamingHttpResponse(
        result_json(run, result, with_events),
        content_type="application/json",
        headers={"Content-Disposition": content_disposition_header(True, filename)},
    )


@require_safe
def report(request: HttpRequest, pk: UUID) -> HttpResponse:
    run = get_object_or_404(Run.objects.select_related("job__created_by"), pk=pk)
    result = result_of(run)
    if result is None:
        messages.error(request, "This run has not finished, so there is no report to download.")
        return redirect(run)
    return report_download(run, result)
