from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from oo_admin.errors import InvalidInput
from oo_admin.pages.access import requires
from oo_admin.pages.forms import refusals_on
from oo_admin.pages.lists import ListPage
from oo_admin.pages.requests import submission_key, user_of
from policies.descriptions import settings_of
from policies.selectors import active_version
from policies.serving.models import Trial
from simulations.promotion import services
from simulations.promotion.forms import CandidateForm, PromotionForm
from simulations.promotion.markdown import record_download
from simulations.promotion.proposals import Basis, candidate_for, propose
from simulations.promotion.selectors import history, in_force, usual_fallback
from simulations.promotion.switch_run import start_switch_run, switch_tips
from simulations.promotion.tables import PromotionFilters, PromotionTable
from simulations.runs.models import Run
from simulations.runs.views.detail import run_or_404


class History(ListPage):
    template_name = "promotion/history.html"
    queryset = history()
    table_class = PromotionTable
    filterset_class = PromotionFilters
    title = "Promotions"
    subtitle = "Every change of the active policy: who made it, and on what evidence."
    icon = "rocket"
    empty_title = "Nothing has been promoted yet"
    empty_text = (
        "Run a challenger against the active policy. A maintainer can then promote it from the result."
    )


@requires("promotion.add_promotion")
@require_http_methods(["GET", "HEAD", "POST"])
def promote(request: HttpRequest, run_id: UUID | None = None, pk: int | None = None) -> HttpResponse:
    """On the evidence of a run, of the trial `pk`, or of neither."""
    run = run_or_404(run_id) if run_id else None
    trial = None if pk is None else get_object_or_404(Trial, pk=pk)
    basis, policy = run or trial, trial.challenger.name if trial else request.GET.get("policy", "")
    form = PromotionForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_on(form):
            key = submission_key(request)
            return redirect(services.promote(basis, policy, user_of(request), key=key, **form.cleaned_data))
    context = {"basis": basis, "run": run, "policy": policy, "form": form}
    return render(request, "promotion/promote.html", context | _case(basis, policy, form))


def _case(basis: Basis, policy: str, form: PromotionForm) -> dict[str, Any]:
    try:
        proposal = propose(basis, policy)
    except InvalidInput as error:
        return {"obstacle": error.reasons}
    candidate = proposal.candidate
    form.initial["register_as"] = candidate.name
    tips, tips_are_typical = switch_tips()
    return {
        "proposal": proposal,
        "candidate": candidate,
        "evidence": proposal.evidence,
        "settings": settings_of(candidate.spec),
        "fallback": form["fallback"].value() or usual_fallback(candidate.version, basis).name,
        "tips": tips,
        "tips_are_typical": tips_are_typical,
    }


@requires("runs.add_run")
@require_POST
def switch_run(request: HttpRequest) -> HttpResponse:
    try:
        return redirect(start_switch_run(*_posted_policy(request), user_of(request), submission_key(request)))
    except InvalidInput as error:
        return _refused(request, f"No run was started. {error.reasons}")


@requires("policies.add_policyversion")
@require_POST
def register_for_trial(request: HttpRequest) -> HttpResponse:
    try:
        candidate = candidate_for(*_posted_policy(request), active_version())
        version = services.registered(candidate, user_of(request))
    except InvalidInput as error:
        return _refused(request, f"Nothing was registered. {error.reasons}")
    return redirect(reverse("trials:new", query={"challenger": version.name}))


def _posted_policy(request: HttpRequest) -> tuple[Run | None, str]:
    form = CandidateForm(request.POST)
    if not form.is_valid():
        raise InvalidInput({"": "The policy is missing, or its run has been deleted."})
    return form.cleaned_data["run"], form.cleaned_data["policy"]


@requires("promotion.add_promotion")
@require_POST
def roll_back(request: HttpRequest, pk: int) -> HttpResponse:
    promotion, fallback = get_object_or_404(history(), pk=pk), request.POST.get("fallback", "")
    try:
        return redirect(services.roll_back(promotion, user_of(request), fallback=fallback))
    except InvalidInput as error:
        return _refused(request, error.reasons)


def _refused(request: HttpRequest, message: str) -> HttpResponse:
    messages.error(request, message)
    return redirect("promotion:history")


@require_safe
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    record = get_object_or_404(history(), pk=pk)
    active, evidence = active_version(), record.evidence
    context = {
        "record": record,
        "evidence": evidence,
        "active": active,
        "is_in_force": record == in_force(active),
        "run": Run.objects.filter(pk=evidence.run.run_id).first() if evidence and evidence.run else None,
    }
    return render(request, "promotion/detail.html", context)


@require_safe
def download(request: HttpRequest, pk: int) -> HttpResponse:
    return record_download(get_object_or_404(history(), pk=pk))
