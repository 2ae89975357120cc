from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from oo_admin.errors import InvalidInput
from oo_admin.pages.access import requires
from oo_admin.pages.forms import refusals_on
from oo_admin.pages.lists import ListPage
from oo_admin.pages.requests import submission_key, user_of
from policies.selectors import active_version
from simulations.promotion import services
from simulations.promotion.forms import PromotionForm
from simulations.promotion.markdown import decision_record
from simulations.promotion.selectors import history, in_force, propose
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
def promote(request: HttpRequest, pk: UUID) -> HttpResponse:
    run, subject = run_or_404(pk), request.GET.get("policy", "")
    form = PromotionForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_on(form):
            record = services.promote(
                run, subject, user_of(request), key=submission_key(request), **form.cleaned_data
            )
            return redirect(record)
    return render(request, "promotion/promote.html", {"run": run, "form": form, **_case(run, subject)})


def _case(run: Run, subject: str) -> dict[str, Any]:
    try:
        proposal = propose(run, subject)
    except InvalidInput as error:
        return {"obstacle": str(error)}
    return {"proposal": proposal, "evidence": proposal.evidence}


@requires("promotion.add_promotion")
@require_POST
def roll_back(request: HttpRequest, pk: int) -> HttpResponse:
    try:
        return redirect(services.roll_back(get_object_or_404(history(), pk=pk), user_of(request)))
    except InvalidInput as error:
        messages.error(request, str(error))
        return redirect("promotion:history")


@require_safe
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    record = get_object_or_404(history(), pk=pk)
    active = active_version()
    context = {
        "record": record,
        "evidence": record.evidence,
        "active": active,
        "is_in_force": record == in_force(active),
        "run": Run.objects.filter(pk=record.evidence.run_id).first() if record.evidence else None,
    }
    return render(request, "promotion/detail.html", context)


@require_safe
def download(request: HttpRequest, pk: int) -> HttpResponse:
    response = HttpResponse(
        decision_record(get_object_or_404(history(), pk=pk)), content_type="text/markdown; charset=utf-8"
    )
    response["Content-Disposition"] = content_disposition_header(True, f"decision-{pk}.md") or ""
    return response
