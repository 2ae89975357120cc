"""Fitting a scenario to a log."""

from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from oo_admin.errors import InvalidInput
from oo_admin.jobs.idempotency import started_with
from oo_admin.pages.access import requires
from oo_admin.pages.deletion import deletion_page
from oo_admin.pages.requests import submission_key, user_of
from simulations.logs.forms import FitForm
from simulations.logs.models import ScenarioFit, StoredLog
from simulations.logs.provenance import fingerprint
from simulations.logs.services import UNDER_WAY, delete_fit, start_fit
from simulations.scenarios.selectors import free_name


@requires("scenarios.add_storedscenario")
@require_http_methods(["GET", "HEAD", "POST"])
def new(request: HttpRequest, pk: UUID) -> HttpResponse:
    log, user, key = get_object_or_404(StoredLog, pk=pk), user_of(request), submission_key(request)
    if log.contents is None or log.contents.why_not_fittable:
        return redirect(log)
    # The form would now find the name taken, by this very request.
    if earlier := started_with(ScenarioFit, user, key):
        return redirect(earlier)
    suggestion = {"name": free_name(f"Fitted to {log}"[:100].strip())}
    form = FitForm(request.POST) if request.method == "POST" else FitForm(initial=suggestion)
    if form.is_valid():
        try:
            return redirect(start_fit(pk, form.cleaned_data["name"], user, key))
        except InvalidInput as gone:
            raise Http404 from gone
    return render(request, "logs/new_fit.html", {"log": log, "form": form})


@require_safe
def detail(request: HttpRequest, pk: UUID) -> HttpResponse:
    fit = get_object_or_404(ScenarioFit.objects.select_related("job", "scenario"), pk=pk)
    edited = fit.scenario and fingerprint(fit.scenario.scenario) != fit.fingerprint
    return render(request, "logs/fit.html", {"fit": fit, "edited": edited})


@requires("logs.delete_scenariofit")
@require_http_methods(["GET", "HEAD", "POST"])
def delete(request: HttpRequest, pk: UUID) -> HttpResponse:
    fit = get_object_or_404(ScenarioFit, pk=pk)
    obstacle = UNDER_WAY if fit.job.is_unfinished else ""
    onward = fit.log.get_absolute_url() if fit.log else "logs:list"
    return deletion_page(request, fit, delete_fit, onward, "logs/delete_fit.html", obstacle)
