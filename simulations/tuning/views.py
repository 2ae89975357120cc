from typing import Any
from uuid import UUID

from django.contrib import messages
from django.forms import Form
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from oo_admin.errors import InvalidInput
from oo_admin.jobs.models import Job
from oo_admin.jobs.views import answer_poll
from oo_admin.pages.access import requires
from oo_admin.pages.charts import ForestRow, forest_plot
from oo_admin.pages.deletion import deletion_page
from oo_admin.pages.lists import ListPage
from oo_admin.pages.requests import submission_key, user_of
from policies.selectors import free_name
from simulations.records.result import Comparison
from simulations.runs.circularity import seen_the_exam
from simulations.tuning import services
from simulations.tuning.by_model.parts import most_calls
from simulations.tuning.forms import AdoptForm, RejectForm, TuningForm, prefill, run_against_parent
from simulations.tuning.models import Standing, Tuning
from simulations.tuning.progress import progress_of_cycle
from simulations.tuning.result_file import document
from simulations.tuning.selectors import listed_tunings, newest_in_use, obstacle, obstacle_to_deleting
from simulations.tuning.tables import TuningFilters, TuningTable
from simulations.tuning.wording import advice


class TuningList(ListPage):
    queryset = listed_tunings()
    table_class = TuningTable
    filterset_class = TuningFilters
    title = "Tuning"
    subtitle = "Rules proposed for a policy’s playbook, and what became of them."
    icon = "wand"
    empty_title = "Nothing has been tuned yet"
    empty_text = "A cycle looks for readable rules that make a policy better, and tests them on new users."
    create_url = "tuning:new"
    create_label = "Tune a policy"
    create_permission = "tuning.add_tuning"


@requires("tuning.add_tuning")
@require_http_methods(["GET", "HEAD", "POST"])
def new(request: HttpRequest) -> HttpResponse:
    form = TuningForm(request.POST) if request.method == "POST" else TuningForm.prefilled(request.GET)
    if form.is_valid():
        return redirect(services.start_tuning(form.order, user_of(request), key=submission_key(request)))
    return render(request, "tuning/new.html", {"form": form})


@require_safe
def detail(request: HttpRequest, pk: UUID) -> HttpResponse:
    tuning = get_object_or_404(listed_tunings().defer(None), pk=pk)
    config, newest = tuning.config, newest_in_use(tuning.version)
    context: dict[str, Any] = {
        "tuning": tuning,
        "config": config,
        "most_calls": most_calls(config),
        "caveats": list(seen_the_exam([config.policy], config.scenario)),
        "again_url": newest and reverse("tuning:new", query=prefill(tuning, newest.name)),
    }
    if tuning.job.is_active:
        context["progress"] = progress_of_cycle(tuning.job)
    if outcome := tuning.outcome:
        measured = outcome.gain or outcome.validation
        context |= {"outcome": outcome, "advice": advice(outcome), "measured": measured}
        if measured and measured.difference is not None:
            context["figure"] = forest_plot(_estimates(measured), x_title="Difference in reward per tip")
    if tuning.adopted_as:
        context["against_parent"] = run_against_parent(tuning, tuning.adopted_as.name)
    if tuning.standing == Standing.STAGED:
        context |= {
            "obstacle": obstacle(tuning),
            "adopt_form": AdoptForm(initial={"name": free_name(tuning.version.name)}),
            "reject_form": RejectForm(),
        }
    return render(request, "tuning/detail.html", context)


def _estimates(comparison: Comparison) -> list[ForestRow]:
    everyone = ForestRow("All users", 1, comparison.difference, *(comparison.interval or ()))
    return [
        everyone,
        *(
            ForestRow(each.persona, 0, each.reward.mean, *(each.reward.interval or ()))
            for each in comparison.personas
        ),
    ]


@require_safe
@never_cache
def progress(request: HttpRequest, pk: UUID) -> HttpResponse:
    return answer_poll(request, Job.objects.filter(tuning=pk), progress_of_cycle)


@require_safe
def download(request: HttpRequest, pk: UUID) -> HttpResponse:
    tuning = get_object_or_404(Tuning, pk=pk)
    outcome = tuning.outcome
    if outcome is None:
        raise Http404("This cycle has not finished.")
    headers = {"Content-Disposition": content_disposition_header(True, f"tuning-{tuning.version}.json")}
    return JsonResponse(document(tuning, outcome), json_dumps_params={"indent": 2}, headers=headers)


@requires("tuning.change_tuning")
@require_POST
def adopt(request: HttpRequest, pk: UUID) -> HttpResponse:
    tuning = get_object_or_404(Tuning, pk=pk)
    try:
        version = services.adopt(tuning, user_of(request), _read(AdoptForm(request.POST))["name"])
    except InvalidInput as refusal:
        messages.error(request, f"Nothing was adopted. {refusal.reasons}")
    else:
        if tuning.decided_by != request.user:
            messages.info(request, f"Someone else had already adopted it, as {version.name}.")
    return redirect(tuning)


@requires("tuning.change_tuning")
@require_POST
def reject(request: HttpRequest, pk: UUID) -> HttpResponse:
    tuning = get_object_or_404(Tuning, pk=pk)
    try:
        services.reject(tuning, user_of(request), _read(RejectForm(request.POST))["reason"])
    except InvalidInput as refusal:
        messages.error(request, f"Nothing was rejected. {refusal.reasons}")
    else:
        if tuning.decided_by != request.user:
            messages.info(request, "Someone else had already rejected it.")
    return redirect(tuning)


def _read(form: Form) -> dict[str, Any]:
    if not form.is_valid():
        raise InvalidInput({name: " ".join(map(str, errors)) for name, errors in form.errors.items()})
    return form.cleaned_data


@requires("tuning.delete_tuning")
@require_http_methods(["GET", "HEAD", "POST"])
def delete(request: HttpRequest, pk: UUID) -> HttpResponse:
    tuning = get_object_or_404(Tuning, pk=pk)
    return deletion_page(
        request,
        tuning,
        lambda _, user: services.delete_tuning(tuning, user),
        "tuning:list",
        "tuning/delete.html",
        obstacle_to_deleting(tuning),
    )
