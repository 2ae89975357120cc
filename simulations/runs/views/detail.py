"""A run's page: live while it is under way, then its result."""

from http import HTTPStatus
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from oo_admin.jobs.models import Status
from simulations.runs.follow_up import follow_up
from simulations.runs.forms import prefill
from simulations.runs.judges.selection import can_repeat
from simulations.runs.models import Run
from simulations.runs.provisional import provisional_curves, shards_to_show
from simulations.runs.sections import Sections
from simulations.runs.selectors import result_of
from simulations.runs.views.download import BYTES_PER_EVENT, LARGE_FILE


def run_or_404(pk: UUID) -> Run:
    return get_object_or_404(Run.objects.select_related("job__created_by"), pk=pk)


def frame_context(run: Run) -> dict[str, Any]:
    """What `runs/frame.html` needs."""
    size = run.config.n_decisions * BYTES_PER_EVENT
    query, unregistered = prefill(run)
    return {
        "run": run,
        "config": run.config,
        "prefill": query,
        "repeatable": can_repeat(run.config.judge),
        "unregistered": unregistered,
        "file_size": size,
        "file_is_large": size > LARGE_FILE,
    }


@require_safe
def detail(request: HttpRequest, pk: UUID) -> HttpResponse:
    run = run_or_404(pk)
    context = frame_context(run)
    if run.job.status == Status.DONE and (result := result_of(run)):
        context |= {
            "result": result,
            "sections": Sections(run.config, result),
            "follow_up": follow_up(run.config, result.verdict),
        }
        return render(request, "runs/result.html", context)
    if run.job.is_active:
        context["provisional"] = provisional_curves(run)
    return render(request, "runs/unfinished.html", context)


@require_safe
@never_cache
def provisional(request: HttpRequest, pk: UUID) -> HttpResponse:
    run = get_object_or_404(Run.objects.select_related("job").defer("frozen_config"), pk=pk)
    if not run.job.is_active or request.GET.get("shown") == str(shards_to_show(run)):
        return HttpResponse(status=HTTPStatus.NO_CONTENT)
    return render(request, "runs/provisional.html", {"run": run, "provisional": provisional_curves(run)})
