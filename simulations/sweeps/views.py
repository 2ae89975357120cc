from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from oo_admin.jobs.deletion import under_way
from oo_admin.pages.access import requires
from oo_admin.pages.deletion import deletion_page
from oo_admin.pages.lists import ListPage
from oo_admin.pages.requests import submission_key, user_of
from oo_admin.pages.spreadsheets import csv_response
from simulations.runs.requests import MAX_DECISIONS
from simulations.sweeps.charts import sweep_chart
from simulations.sweeps.conclusion import conclude
from simulations.sweeps.forms import SweepForm, prefill_query, register_url
from simulations.sweeps.models import Sweep
from simulations.sweeps.requests import MAX_SETTINGS
from simulations.sweeps.services import confirm_best, delete_sweep, start_sweep
from simulations.sweeps.tables import SweepFilters, SweepTable, listed_sweeps, setting_rows, settings_sheet


class SweepList(ListPage):
    queryset = listed_sweeps()
    table_class = SweepTable
    filterset_class = SweepFilters
    title = "Sweeps"
    subtitle = "Which values of a policy’s parameters work best."
    icon = "adjustments"
    empty_title = "No sweeps yet"
    empty_text = "A sweep tries many values of a policy’s parameters, and confirms the best on fresh users."
    create_url = "sweeps:new"
    create_label = "New sweep"
    create_permission = "sweeps.add_sweep"


@requires("sweeps.add_sweep")
@require_http_methods(["GET", "HEAD", "POST"])
def new(request: HttpRequest) -> HttpResponse:
    form = SweepForm(request.POST) if request.method == "POST" else SweepForm(initial=request.GET.dict())
    if form.is_valid():
        name, key = form.cleaned_data["name"], submission_key(request)
        return redirect(start_sweep(form.config, user_of(request), name=name, key=key))
    context = {"form": form, "max_settings": MAX_SETTINGS, "max_decisions": MAX_DECISIONS}
    return render(request, "sweeps/new.html", context)


@require_safe
def detail(request: HttpRequest, pk: UUID) -> HttpResponse:
    sweep = get_object_or_404(Sweep.objects.select_related("job__created_by", "confirmation__job"), pk=pk)
    config = sweep.config
    context: dict[str, Any] = {"sweep": sweep, "config": config, "prefill": prefill_query(sweep)}
    if result := sweep.result:
        context |= {
            "result": result,
            "conclusion": conclude(config, result, sweep.confirmation),
            "figure": sweep_chart(config, result),
            "rows": setting_rows(config, result),
        }
        if sweep.confirmation and result.best is not None:
            context["register_url"] = register_url(config, result.best)
    return render(request, "sweeps/detail.html", context)


@requires("sweeps.add_sweep")
@require_POST
def confirm(request: HttpRequest, pk: UUID) -> HttpResponse:
    sweep = get_object_or_404(Sweep, pk=pk)
    if not confirm_best(sweep, user_of(request)):
        messages.info(request, "No run was started: this sweep has one already, or nothing to confirm.")
    return redirect(sweep)


@require_safe
def settings_csv(request: HttpRequest, pk: UUID) -> StreamingHttpResponse:
    sweep = get_object_or_404(Sweep, pk=pk)
    if sweep.result is None:
        raise Http404("This sweep has not finished.")
    return csv_response(sweep.name, *settings_sheet(sweep.config, sweep.result))


@requires("sweeps.delete_sweep")
@require_http_methods(["GET", "HEAD", "POST"])
def delete(request: HttpRequest, pk: UUID) -> HttpResponse:
    sweep = get_object_or_404(Sweep, pk=pk)
    return deletion_page(
        request,
        sweep,
        lambda _, user: delete_sweep(sweep, user),
        "sweeps:list",
        "sweeps/delete.html",
        under_way(sweep),
    )
