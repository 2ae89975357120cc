from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from oo_admin.pages.access import requires
from oo_admin.pages.deletion import deletion_page
from oo_admin.pages.lists import ListPage
from oo_admin.pages.requests import submission_key, user_of
from oo_admin.pages.spreadsheets import attachment
from simulations.experiments.calibration_form import CalibrationForm
from simulations.experiments.calibration_work import delete_calibration, start_calibration
from simulations.experiments.charts import coverage_chart
from simulations.experiments.model.posterior import LEVEL
from simulations.experiments.models import Calibration, Experiment, Source
from simulations.experiments.records import CalibrationConfig
from simulations.experiments.sources.simulated_config import METRIC
from simulations.experiments.tables import CalibrationFilters, CalibrationTable


class CalibrationList(ListPage):
    queryset = Calibration.objects.select_related("job__created_by").order_by("-job__created_at", "-pk")
    table_class = CalibrationTable
    filterset_class = CalibrationFilters
    title = "Calibrations"
    icon = "adjustments"
    empty_title = "No calibrations yet"
    empty_text = (
        "A calibration measures how often an experiment’s intervals hold the truth, and corrects them."
    )
    create_url = "experiments:new_calibration"
    create_label = "New calibration"
    create_permission = "experiments.add_calibration"


@requires("experiments.add_calibration")
@require_http_methods(["GET", "HEAD", "POST"])
def new(request: HttpRequest, pk: UUID | None = None) -> HttpResponse:
    """`pk` is an experiment to take after. A simulated one lends its policies and its scenario."""
    like = CalibrationConfig()
    if pk:
        experiment = get_object_or_404(Experiment, pk=pk)
        like = CalibrationConfig.like(experiment.settings, experiment.simulation)
    posted = request.POST if request.method == "POST" else None
    form = CalibrationForm(posted, initial=request.GET.dict(), like=like)
    if form.is_valid():
        name, key = form.cleaned_data["name"], submission_key(request)
        return redirect(start_calibration(form.config, user_of(request), name=name, key=key))
    return render(request, "experiments/calibrations/new.html", {"form": form, "like": like})


@require_safe
def detail(request: HttpRequest, pk: UUID) -> HttpResponse:
    calibration = get_object_or_404(Calibration.objects.select_related("job__created_by"), pk=pk)
    context: dict[str, Any] = {"calibration": calibration, "config": calibration.config}
    if coverage := calibration.map:
        context |= {
            "figure": coverage_chart(coverage),
            "level": LEVEL,
            "actual": coverage.actual_at(LEVEL),
            "needed": coverage.nominal_for(LEVEL),
            "is_reachable": coverage.actual[-1] >= LEVEL,
            "new_experiment": urlencode(_experiment_like(calibration), doseq=True),
        }
    return render(request, "experiments/calibrations/detail.html", context)


def _experiment_like(calibration: Calibration) -> dict[str, object]:
    """Initial values for the form that creates an experiment."""
    config = calibration.config
    values: dict[str, object] = {
        "source": Source.SIMULATED if config.metric == METRIC else Source.REAL,
        "calibration": calibration.pk,
        **config.model_dump(include={"metric", "forest", "n_rounds", "n_visitors"}),
    }
    if simulation := config.simulation:
        control, *treatments = simulation.treatments
        values |= {"control": control, "treatments": treatments, "scenario": simulation.scenario.name}
        values |= simulation.model_dump(include={"visit_tips", "earlier_tips"})
        values["counts_last_tip"] = simulation.counts_last_tip or ""  # any text would tick the box
    return values


@requires("experiments.delete_calibration")
@require_http_methods(["GET", "HEAD", "POST"])
def delete(request: HttpRequest, pk: UUID) -> HttpResponse:
    calibration = get_object_or_404(Calibration, pk=pk)
    obstacle = "It is still running. Cancel it first." if calibration.job.is_unfinished else ""
    template = "experiments/calibrations/delete.html"
    return deletion_page(
        request, calibration, delete_calibration, "experiments:calibrations", template, obstacle
    )


@require_safe
def download(request: HttpRequest, pk: UUID) -> StreamingHttpResponse:
    calibration = get_object_or_404(Calibration, pk=pk)
    if calibration.map is None:
        raise Http404("This calibration has not finished.")
    return attachment(
        [calibration.map.model_dump_json(indent=2)], calibration.name, "json", "application/json"
    )
