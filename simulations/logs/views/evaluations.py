"""Evaluating a policy on a log."""

from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from oo_admin.errors import InvalidInput
from oo_admin.pages.access import requires
from oo_admin.pages.deletion import deletion_page
from oo_admin.pages.requests import submission_key, user_of
from oo_admin.pages.spreadsheets import attachment
from policies.algorithms.catalog import PolicySpec
from policies.selectors import active_version, available_policies
from simulations.logs.charts import estimates_chart, weights_chart
from simulations.logs.evaluation.records import ESTIMATORS
from simulations.logs.forms import TargetForm
from simulations.logs.models import LogEvaluation, StoredLog
from simulations.logs.result_file import result_file
from simulations.logs.services import UNDER_WAY, delete_evaluation, start_evaluation


@requires("logs.add_logevaluation")
@require_http_methods(["GET", "HEAD", "POST"])
def new(request: HttpRequest, pk: UUID) -> HttpResponse:
    log = get_object_or_404(StoredLog, pk=pk)
    if log.contents is None or log.contents.why_not_evaluable:
        return redirect(log)
    form = TargetForm(log.contents, request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            return redirect(start_evaluation(pk, form.target, user_of(request), submission_key(request)))
        except InvalidInput as gone:
            raise Http404 from gone
    return render(request, "logs/new_evaluation.html", {"log": log, "form": form})


@require_safe
def detail(request: HttpRequest, pk: UUID) -> HttpResponse:
    evaluation = get_object_or_404(LogEvaluation.objects.select_related("job", "log"), pk=pk)
    context: dict[str, Any] = {"evaluation": evaluation, "log": evaluation.log}
    if result := evaluation.result:
        context |= {
            "result": result,
            "challenger": _worth_a_trial(evaluation.target.policy) if result.outcome == "better" else None,
            "estimates": [(key, *words, result.estimates.get(key)) for key, words in ESTIMATORS.items()],
            "estimates_chart": estimates_chart(result),
            "weights_chart": weights_chart(result),
            # Click rates differ only in the later decimals.
            "digits": 3 if abs(result.logged.value) >= 0.05 else 5,
        }
    return render(request, "logs/evaluation.html", context)


def _worth_a_trial(policy: PolicySpec | None) -> str | None:
    """Its name, if a trial could serve it."""
    name = policy.name if policy else None
    return name if name in available_policies() and name != active_version().name else None


@require_safe
def download(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    evaluation = get_object_or_404(LogEvaluation, pk=pk)
    contents = evaluation.log.contents
    if evaluation.result is None or contents is None:
        raise Http404("This evaluation has no result.")
    document = result_file(evaluation.result, contents.notes)
    return attachment([document], f"{evaluation} on {evaluation.log}", "json", "application/json")


@requires("logs.delete_logevaluation")
@require_http_methods(["GET", "HEAD", "POST"])
def delete(request: HttpRequest, pk: UUID) -> HttpResponse:
    evaluation = get_object_or_404(LogEvaluation, pk=pk)
    obstacle = UNDER_WAY if evaluation.job.is_unfinished else ""
    onward = evaluation.log.get_absolute_url()
    return deletion_page(
        request, evaluation, delete_evaluation, onward, "logs/delete_evaluation.html", obstacle
    )
