"""Starting rounds. An address names its round, so a second click or a stale tab cannot start the next."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from oo_admin.errors import InvalidInput
from oo_admin.pages.access import requires
from oo_admin.pages.forms import refusals_on
from oo_admin.pages.requests import user_of
from simulations.experiments.calibration_form import ChooseCalibrationForm
from simulations.experiments.cap_form import CapForm
from simulations.experiments.cells_form import CellsForm
from simulations.experiments.models import Experiment
from simulations.experiments.services import (
    apply_calibration,
    cap_outcomes,
    obstacle_to_change,
    obstacle_to_round,
    override_cells,
    simulate_rounds,
)


def turned_back(request: HttpRequest, experiment: Experiment, reason: object) -> HttpResponse:
    messages.info(request, str(reason))
    return redirect(experiment)


@requires("experiments.change_experiment")
@require_POST
def advance(request: HttpRequest, pk: UUID, number: int) -> HttpResponse:
    experiment = get_object_or_404(Experiment, pk=pk)
    try:
        simulate_rounds(pk, number - 1, user_of(request), to_the_end="to_the_end" in request.POST)
    except InvalidInput as refusal:
        return turned_back(request, experiment, refusal)
    return redirect(experiment)


@requires("experiments.change_experiment")
@require_http_methods(["GET", "HEAD", "POST"])
def cells(request: HttpRequest, pk: UUID, number: int) -> HttpResponse:
    experiment = get_object_or_404(Experiment, pk=pk)
    if obstacle := obstacle_to_round(experiment, number - 1):
        return turned_back(request, experiment, obstacle)
    plan = experiment.state().plan
    form = CellsForm(request.POST if request.method == "POST" else None, plan)
    as_planned = "as_planned" in request.POST
    if as_planned or form.is_valid():
        try:
            override_cells(pk, number - 1, None if as_planned else form.weights(), user_of(request))
        except InvalidInput as refusal:
            return turned_back(request, experiment, refusal)
        return redirect(experiment)
    context = {"experiment": experiment, "form": form, "number": number, "plan": plan}
    return render(request, "experiments/cells.html", context)


@requires("experiments.change_experiment")
@require_http_methods(["GET", "HEAD", "POST"])
def cap(request: HttpRequest, pk: UUID, number: int) -> HttpResponse:
    experiment = get_object_or_404(Experiment, pk=pk)
    if obstacle := obstacle_to_change(experiment, number - 1):
        return turned_back(request, experiment, obstacle)
    latest = experiment.state().latest
    outliers = latest and latest.outliers
    initial = {"outcome_cap": outliers.suggested_cap if outliers else experiment.settings.outcome_cap}
    form = CapForm(request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            cap_outcomes(pk, number - 1, form.cleaned_data["outcome_cap"], user_of(request))
            return redirect(experiment)
    return render(request, "experiments/cap.html", {"experiment": experiment, "form": form})


@requires("experiments.change_experiment")
@require_http_methods(["GET", "HEAD", "POST"])
def calibration(request: HttpRequest, pk: UUID, number: int) -> HttpResponse:
    experiment = get_object_or_404(Experiment, pk=pk)
    if obstacle := obstacle_to_round(experiment, number - 1):
        return turned_back(request, experiment, obstacle)
    form = ChooseCalibrationForm(request.POST if request.method == "POST" else None, experiment=experiment)
    if form.is_valid():
        try:
            apply_calibration(pk, number - 1, form.cleaned_data["calibration"], user_of(request))
        except InvalidInput as refusal:
            return turned_back(request, experiment, refusal)
        return redirect(experiment)
    context = {"experiment": experiment, "form": form, "number": number}
    return render(request, "experiments/calibrations/choose.html", context)
