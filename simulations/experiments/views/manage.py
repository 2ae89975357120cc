"""Listing, creating and deleting experiments."""

from uuid import UUID

from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from oo_admin.pages.access import requires
from oo_admin.pages.deletion import deletion_page
from oo_admin.pages.lists import ListPage
from oo_admin.pages.requests import submission_key, user_of
from simulations.experiments.forms import RealForm, SimulatedForm
from simulations.experiments.models import Experiment, Round, Source
from simulations.experiments.services import create_experiment, delete_experiment
from simulations.experiments.tables import ExperimentFilters, ExperimentTable

# The first release stored no observed lifts.
_CHECKED_ROUNDS = Round.objects.filter(record__report__lifts__0__has_key="observed")


class ExperimentList(ListPage):
    template_name = "experiments/list.html"
    queryset = (
        Experiment.objects.select_related("job", "created_by")
        .defer("frozen_settings", "frozen_simulation")
        .annotate(is_checked=Exists(_CHECKED_ROUNDS.filter(experiment=OuterRef("pk"))))
        .order_by("-created_at", "-pk")
    )
    table_class = ExperimentTable
    filterset_class = ExperimentFilters
    title = "Experiments"
    icon = "chart"
    empty_title = "No experiments yet"
    empty_text = (
        "An experiment finds out which policy suits whom, round by round, on simulated or real visitors."
    )
    create_url = "experiments:new"
    create_label = "New experiment"
    create_permission = "experiments.add_experiment"


@requires("experiments.add_experiment")
@require_http_methods(["GET", "HEAD", "POST"])
def new(request: HttpRequest) -> HttpResponse:
    real = request.GET.get("source") == Source.REAL
    form_class = RealForm if real else SimulatedForm
    initial: dict[str, object] = {**request.GET.dict()}
    if not real and "treatments" in initial:
        initial["treatments"] = request.GET.getlist("treatments")
    form = form_class(request.POST) if request.method == "POST" else form_class(initial=initial)
    if form.is_valid():
        design, name, key = form.design, form.cleaned_data["name"], submission_key(request)
        experiment = create_experiment(
            design.settings,
            design.simulation,
            user_of(request),
            calibration=design.calibration,
            name=name,
            key=key,
        )
        return redirect(experiment)
    return render(request, "experiments/new.html", {"form": form, "real": real})


@requires("experiments.delete_experiment")
@require_http_methods(["GET", "HEAD", "POST"])
def delete(request: HttpRequest, pk: UUID) -> HttpResponse:
    experiment = get_object_or_404(Experiment, pk=pk)
    obstacle = "A round is under way. Cancel it first." if experiment.is_busy else ""
    return deletion_page(
        request, experiment, delete_experiment, "experiments:list", "experiments/delete.html", obstacle
    )
