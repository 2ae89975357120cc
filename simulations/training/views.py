from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from oo_admin.files import as_json
from oo_admin.jobs.deletion import under_way
from oo_admin.pages.access import requires
from oo_admin.pages.charts import Figure, Line, line_chart
from oo_admin.pages.deletion import deletion_page
from oo_admin.pages.forms import refusals_on
from oo_admin.pages.lists import ListPage
from oo_admin.pages.requests import submission_key, user_of
from oo_admin.pages.spreadsheets import attachment
from policies.algorithms.trained import Trained
from simulations.training import wording
from simulations.training.fitting.report import Prediction
from simulations.training.forms import TrainingForm
from simulations.training.models import Training
from simulations.training.next_steps import next_steps
from simulations.training.result_file import document
from simulations.training.selectors import listed_trainings
from simulations.training.services import delete_training, start_training
from simulations.training.tables import TrainingFilters, TrainingTable


class TrainingList(ListPage):
    queryset = listed_trainings()
    table_class = TrainingTable
    filterset_class = TrainingFilters
    title = "Training"
    subtitle = "Policies that start a new user from what other users have taught."
    icon = "users"
    empty_title = "No policy has been trained yet"
    empty_text = "Training finds the kinds of user in a run, a log or the decisions served here."
    create_url = "training:new"
    create_label = "Train a policy"
    create_permission = "training.add_training"


@requires("training.add_training")
@require_http_methods(["GET", "HEAD", "POST"])
def new(request: HttpRequest) -> HttpResponse:
    form = TrainingForm(request.POST) if request.method == "POST" else TrainingForm.prefilled(request.GET)
    if form.is_valid():
        renamed = dict.fromkeys(("run", "log", "served"), "source")
        with refusals_on(form, **renamed, **{f"parameters.{name}": name for name in Trained.model_fields}):
            return redirect(start_training(form.request(), user_of(request), key=submission_key(request)))
    return render(request, "training/new.html", {"form": form})


@require_safe
def detail(request: HttpRequest, pk: UUID) -> HttpResponse:
    training = get_object_or_404(Training.objects.select_related("job", "version", "run", "log"), pk=pk)
    context: dict[str, Any] = {"training": training}
    if report := training.report:
        context |= {
            "report": report,
            "headline": wording.headline(report),
            "prediction": wording.prediction(report.held_out),
            "errors": _errors_chart(report.held_out),
        }
    if version := training.version:
        context["exploration"] = wording.exploration(version.spec.parameters["epsilon"])
        context["next"] = None if version.archived else next_steps(version.spec)
    return render(request, "training/detail.html", context)


@require_safe
def download(request: HttpRequest, pk: UUID) -> StreamingHttpResponse:
    training = get_object_or_404(Training, pk=pk)
    if not training.report:
        raise Http404("This training has no result.")
    return attachment([as_json(document(training))], training.name, "json", "application/json")


def _errors_chart(held_out: Prediction) -> Figure:
    tips = range(1, len(held_out.errors_by_tip) + 1)
    lines = [
        Line("No prior", series=0, x=tips, y=held_out.errors_by_tip_without_prior),
        Line("With the prior", series=1, x=tips, y=held_out.errors_by_tip),
    ]
    return line_chart(lines, x_title="A user’s tip", y_title="Error in predicted reward")


@requires("training.delete_training")
@require_http_methods(["GET", "HEAD", "POST"])
def delete(request: HttpRequest, pk: UUID) -> HttpResponse:
    training = get_object_or_404(Training, pk=pk)
    return deletion_page(
        request,
        training,
        lambda _, user: delete_training(training, user),
        "training:list",
        "training/delete.html",
        under_way(training),
    )
