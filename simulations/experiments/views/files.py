"""A real experiment's files: the plan and assignments go out, and results come in."""

from typing import TYPE_CHECKING
from urllib.parse import urlencode
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from oo_admin.errors import InvalidInput, without_flags
from oo_admin.pages.access import requires
from oo_admin.pages.forms import refusals_on
from oo_admin.pages.requests import user_of
from oo_admin.pages.spreadsheets import attachment, csv_response
from oo_admin.uploads import services as uploads
from oo_admin.uploads.forms import TableUploadForm
from simulations.experiments.models import Experiment, Source
from simulations.experiments.services import checked_results, fit_results, obstacle_to_round
from simulations.experiments.sources.mapping import AS_ASSIGNED
from simulations.experiments.views.rounds import turned_back

# Reading tables takes pyarrow, so those modules are imported by the views that read one.
if TYPE_CHECKING:
    from oo_admin.tables.table import Table


@require_safe
def plan(request: HttpRequest, pk: UUID, number: int) -> HttpResponseBase:
    experiment = get_object_or_404(Experiment, pk=pk)
    if not (found := experiment.plan_of(number)):
        raise Http404("This round has no plan yet.")
    document = found.model_dump_json(indent=2)
    return attachment([document], f"plan {number} {experiment}", "json", "application/json")


@require_http_methods(["GET", "HEAD", "POST"])
def assignments(request: HttpRequest, pk: UUID, number: int) -> HttpResponseBase:
    """It stores nothing, so anyone may use it."""
    from simulations.experiments.sources.assignments import assign_visitors

    experiment = _real_or_404(pk)
    if obstacle := obstacle_to_round(experiment, number - 1):
        return turned_back(request, experiment, obstacle)
    form, next_plan = _form(request), experiment.state().plan
    if form.is_valid():
        try:
            sheet = assign_visitors(_table(form), next_plan, experiment.data_so_far())
            return csv_response(f"assignments {number} {experiment}", *sheet)
        except InvalidInput as refusal:
            form.add_error("file", str(refusal))
    context = {"experiment": experiment, "number": number, "form": form, "plan": next_plan}
    return render(request, "experiments/assignments.html", context)


@requires("experiments.change_experiment")
@require_http_methods(["GET", "HEAD", "POST"])
def results(request: HttpRequest, pk: UUID, number: int) -> HttpResponse:
    from simulations.experiments.sources.results import is_as_assigned

    experiment = _real_or_404(pk)
    if obstacle := obstacle_to_round(experiment, number - 1):
        return turned_back(request, experiment, obstacle)
    form, head = _form(request), None
    if form.is_valid():
        try:
            table = _table(form)
            head = table.head()
            if is_as_assigned(table):
                checked_results(experiment, experiment.data_so_far(), table, AS_ASSIGNED)
        except InvalidInput as refusal:
            form.add_error("file", without_flags(str(refusal)))
        else:
            file, options = form.cleaned_data["file"], form.read_options()
            upload = uploads.store(file, user_of(request), _purpose(pk, number), options)
            return redirect("experiments:preview", pk, number, upload.pk)
    context = {"experiment": experiment, "number": number, "form": form, "head": head}
    return render(request, "experiments/results.html", context)


@requires("experiments.change_experiment")
@require_http_methods(["GET", "HEAD", "POST"])
def preview(request: HttpRequest, pk: UUID, number: int, upload_id: UUID) -> HttpResponse:
    from simulations.experiments.mapping_form import MappingForm
    from simulations.experiments.overview import Overview

    experiment, user = _real_or_404(pk), user_of(request)
    if obstacle := obstacle_to_round(experiment, number - 1):
        return turned_back(request, experiment, obstacle)
    try:
        upload = uploads.find(upload_id, user, _purpose(pk, number))
    except Http404:
        return turned_back(request, experiment, "That file is no longer kept. Upload it again.")
    try:
        table = uploads.read(upload)
    except InvalidInput as refusal:
        return turned_back(request, experiment, refusal)
    settings, sent = experiment.settings, request.POST if "outcome" in request.POST else None
    form, overview = MappingForm(sent, table, settings), None
    confirms = request.method == "POST" and "update" not in request.POST
    if form.is_valid():
        with refusals_on(form):
            earlier = experiment.data_so_far()
            read = checked_results(experiment, earlier, table, form.mapping)
            # Only what the preview showed can be confirmed.
            if confirms and (not sent or sent.get("shown") == form.mapping.model_dump_json()):
                fit_results(pk, number - 1, read.data, user, upload.name, read.file_warnings)
                uploads.discard(upload)
                return redirect(experiment)
            overview = Overview.of(table, read, earlier, settings)
    context = {
        "experiment": experiment,
        "number": number,
        "upload": upload,
        "head": table.head(),
        "form": form,
        "overview": overview,
        "changed": confirms,
        "one_round": urlencode(
            {
                "source": Source.REAL,
                "control": settings.control,
                "treatments": "\n".join(settings.treatments[1:]),
                "metric": settings.metric,
                "sustained_rounds": 1,
            }
        ),
    }
    return render(request, "experiments/preview.html", context)


def _real_or_404(pk: UUID) -> Experiment:
    return get_object_or_404(Experiment, pk=pk, source=Source.REAL)


def _purpose(pk: UUID, number: int) -> str:
    return f"experiment:{pk}:{number}"


def _form(request: HttpRequest) -> TableUploadForm:
    return TableUploadForm(request.POST, request.FILES) if request.method == "POST" else TableUploadForm()


def _table(form: TableUploadForm) -> "Table":
    from oo_admin.tables.reader import read_table

    return read_table(form.cleaned_data["file"].file, form.read_options())
