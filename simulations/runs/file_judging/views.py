from collections.abc import Sequence
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from oo_admin.errors import without_flags
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from simulations.runs.file_judging.forms import ResponsesForm
from simulations.runs.file_judging.selectors import open_wave
from simulations.runs.file_judging.services import apply_responses
from simulations.runs.judges.by_file.responses import MAX_BYTES, ResponsesRefused
from simulations.runs.views.detail import frame_context, run_or_404

_MOST_PROBLEMS = 1000


@require_safe
@never_cache
def download(request: HttpRequest, pk: UUID) -> HttpResponse:
    run = run_or_404(pk)
    wave = open_wave(run)
    if wave is None:
        messages.error(request, "This run is not waiting for responses, so it has no requests.")
        return redirect(run)
    filename = f"run-{pk.hex[:8]}-wave-{wave.number}-requests.json"
    return HttpResponse(
        wave.requests_json(),
        content_type="application/json",
        headers={"Content-Disposition": content_disposition_header(True, filename)},
    )


@requires("runs.add_run")
@require_http_methods(["GET", "HEAD", "POST"])
def upload(request: HttpRequest, pk: UUID) -> HttpResponse:
    run = run_or_404(pk)
    if request.method != "POST":
        # A refused file leaves this address in the browser.
        return redirect(run)
    form = ResponsesForm(request.POST, request.FILES)
    problems: Sequence[str] = ()
    if form.is_valid():
        data, allow_missing = (
            form.cleaned_data["responses"].read(MAX_BYTES + 1),
            form.cleaned_data["allow_missing"],
        )
        try:
            applied = apply_responses(run, data, user_of(request), allow_missing=allow_missing)
        except ResponsesRefused as refusal:
            problems = [without_flags(each) for each in refusal.problems]
        else:
            messages.add_message(
                request, messages.INFO if applied.is_repeat else messages.SUCCESS, str(applied)
            )
            return redirect(run)
    if not run.job.is_waiting:
        messages.error(request, f"Nothing was applied. {' '.join(problems)}")
        return redirect(run)
    context = {
        "responses_form": form,
        "problems": problems[:_MOST_PROBLEMS],
        "more_problems": len(problems[_MOST_PROBLEMS:]),
    }
    return render(request, "runs/unfinished.html", frame_context(run) | context)
