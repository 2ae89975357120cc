"""The ways to start a run."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from oo_admin.pages.access import requires
from oo_admin.pages.forms import labelled_problems
from oo_admin.pages.requests import submission_key, user_of
from simulations.records.config import RunConfig
from simulations.runs.forms import RepeatForm, RunForm
from simulations.runs.models import Run
from simulations.runs.presets import EXAMPLE, EXAMPLE_NAME, PRESETS
from simulations.runs.requests import MAX_DECISIONS, freeze
from simulations.runs.services import start_run
from simulations.runs.sizing import size_up


@requires("runs.add_run")
@require_http_methods(["GET", "HEAD", "POST"])
def new(request: HttpRequest) -> HttpResponse:
    form = RunForm(request.POST) if request.method == "POST" else RunForm.prefilled(request.GET)
    if form.is_valid():
        return _start(request, form.config, form.cleaned_data["name"])
    return render(
        request, "runs/new.html", {"form": form, "presets": PRESETS, "max_decisions": MAX_DECISIONS}
    )


@requires("runs.add_run")
@require_safe
def sizing(request: HttpRequest) -> HttpResponse:
    form = RunForm(request.GET)
    context = {"form": form, "sizing": size_up(form.config) if form.is_valid() else None}
    return render(request, "runs/sizing.html", context)


@requires("runs.add_run")
@require_POST
def example(request: HttpRequest) -> HttpResponse:
    return _start(request, freeze(EXAMPLE), EXAMPLE_NAME)


@requires("runs.add_run")
@require_POST
def again(request: HttpRequest, pk: UUID) -> HttpResponse:
    run = get_object_or_404(Run, pk=pk)
    form = RepeatForm(request.POST, run.config)
    if form.is_valid():
        return _start(request, form.config, run.name)
    messages.error(request, f"No run was started. {' '.join(labelled_problems(form))}")
    return redirect(run)


def _start(request: HttpRequest, config: RunConfig, name: str) -> HttpResponse:
    return redirect(start_run(config, user_of(request), name=name, key=submission_key(request)))
