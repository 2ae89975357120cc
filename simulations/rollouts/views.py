from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from oo_admin.jobs.deletion import under_way
from oo_admin.llm.configuration import available_models
from oo_admin.pages.access import requires
from oo_admin.pages.deletion import deletion_page
from oo_admin.pages.forms import refusals_on
from oo_admin.pages.lists import ListPage
from oo_admin.pages.requests import submission_key, user_of
from simulations.rollouts.charts import audit_chart, difference_chart
from simulations.rollouts.conclusion import conclude
from simulations.rollouts.forms import EvaluationForm, prefill_query
from simulations.rollouts.models import Evaluation
from simulations.rollouts.prompt import WEEKDAYS
from simulations.rollouts.services import (
    NOTHING_TO_ASK,
    ask_again,
    delete_evaluation,
    outlines_of,
    start_evaluation,
)
from simulations.rollouts.tables import EvaluationFilters, EvaluationTable, listed_evaluations
from simulations.stats.reward_audit import tracking_sentence


class EvaluationList(ListPage):
    queryset = listed_evaluations()
    table_class = EvaluationTable
    filterset_class = EvaluationFilters
    title = "Model evaluations"
    subtitle = "How well a language model or a script picks tips."
    icon = "flask"
    empty_title = "No evaluations yet"
    empty_text = (
        "An evaluation lets a language model or a script pick the tips, beside the built-in policies."
    )
    create_url = "rollouts:new"
    create_label = "New evaluation"
    create_permission = "rollouts.add_evaluation"


@requires("rollouts.add_evaluation")
@require_http_methods(["GET", "HEAD", "POST"])
def new(request: HttpRequest) -> HttpResponse:
    form = (
        EvaluationForm(request.POST)
        if request.method == "POST"
        else EvaluationForm(initial=request.GET.dict())
    )
    if form.is_valid():
        label, key = form.cleaned_data["label"], submission_key(request)
        with refusals_on(form):
            return redirect(
                start_evaluation(form.settings, form.seeds, form.model, label, user_of(request), key=key)
            )
    return render(request, "rollouts/new.html", {"form": form, "configured": bool(available_models())})


@require_safe
def detail(request: HttpRequest, pk: UUID) -> HttpResponse:
    evaluation = get_object_or_404(Evaluation.objects.select_related("job__created_by"), pk=pk)
    episodes = outlines_of(evaluation)
    context: dict[str, Any] = {
        "evaluation": evaluation,
        "prefill": prefill_query(evaluation),
        "episodes": sorted(episodes, key=lambda each: (not each.failed, each.complete)),
    }
    if standings := evaluation.standings:
        played = len(episodes) - standings.n_failed
        n_unanswered = evaluation.unanswered.count() if standings.n_failed else 0
        context |= {
            "n_unanswered": n_unanswered,
            "standings": standings,
            "conclusion": conclude(str(evaluation), standings, n_unanswered),
            "differences": difference_chart(standings),
            "scatter": audit_chart(episodes, evaluation.n_rounds),
            "tracking": tracking_sentence(
                [(standings.summary.reward_final_score_correlation, played)], "episodes"
            ),
        }
    return render(request, "rollouts/detail.html", context)


@requires("jobs.change_job")
@require_POST
def retry(request: HttpRequest, pk: UUID) -> HttpResponse:
    evaluation = get_object_or_404(Evaluation, pk=pk)
    if not ask_again(evaluation, user_of(request)):
        messages.info(request, NOTHING_TO_ASK)
    return redirect(evaluation)


@require_safe
def episode(request: HttpRequest, pk: UUID, seed: int) -> HttpResponse:
    evaluation = get_object_or_404(Evaluation, pk=pk)
    stored = evaluation.episodes.filter(seed=seed).first()
    if stored is None:
        raise Http404("This evaluation has not played that seed.")
    played = stored.episode
    steps = [(step, WEEKDAYS[step.day_of_week][:3]) for step in played.steps]
    return render(
        request, "rollouts/episode.html", {"evaluation": evaluation, "episode": played, "steps": steps}
    )


@requires("rollouts.delete_evaluation")
@require_http_methods(["GET", "HEAD", "POST"])
def delete(request: HttpRequest, pk: UUID) -> HttpResponse:
    evaluation = get_object_or_404(Evaluation, pk=pk)
    return deletion_page(
        request,
        evaluation,
        lambda _, user: delete_evaluation(evaluation, user),
        "rollouts:list",
        "rollouts/delete.html",
        under_way(evaluation),
    )
