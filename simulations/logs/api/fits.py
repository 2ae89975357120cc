"""Fitting a scenario to a log."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from ninja import Body, Query, Router

from oo_admin.api.conventions import Page, Refused, answer, errors, found
from oo_admin.api.jobs import add_job_routes, require_done
from oo_admin.api.keys import IdempotencyKey, keyed
from oo_admin.api.refusals import conflicts
from oo_admin.jobs.idempotency import started_with
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from simulations.logs import services
from simulations.logs.api.imports import imported_log
from simulations.logs.api.schemas import FitState, LogWorkQuery
from simulations.logs.fitting.records import FitCheck
from simulations.logs.models import ScenarioFit
from simulations.logs.requests import FitRequest

router = Router(tags=["Logs"])

_FITS = ScenarioFit.objects.select_related("job__created_by", "scenario").order_by("-job__created_at", "-pk")


@router.post(
    "/logs/{uuid:id}/fits", url_name="fit_log", response={201: FitState} | errors(400, 403, 404, 409, 413)
)
@requires("scenarios.add_storedscenario")
def create_fit(
    request: HttpRequest, id: UUID, body: Body[FitRequest], key: IdempotencyKey = None
) -> HttpResponse:
    """Queue the fit of a new scenario. A log that lacks what a fit needs gives a 409."""
    (_, contents), user = imported_log(id), user_of(request)
    with keyed(request, key, body) as service_key:
        # Looked up first, since this very request may have taken the name.
        if not (fit := started_with(ScenarioFit, user, service_key)):
            if contents.why_not_fittable:
                raise Refused(409, contents.why_not_fittable)
            with conflicts():
                fit = services.start_fit(id, body.scenario_name(), user, service_key)
    return answer(FitState.of(fit, request), 201, {"Location": reverse("api:fit", args=[fit.pk])})


@router.get("/fits", url_name="fits", response={200: Page[FitState]} | errors())
def list_fits(request: HttpRequest, query: Query[LogWorkQuery]) -> HttpResponse:
    """Newest first."""
    fits = _FITS.filter(log=query.log) if query.log else _FITS
    return query.page(request, query.matching(fits), FitState.of)


add_job_routes(router, "/fits", "fit", _FITS.all, FitState, FitState.of)


@router.delete("/fits/{uuid:id}", url_name="fit", response={204: None} | errors(403, 404, 409))
@requires("logs.delete_scenariofit")
def delete_fit(request: HttpRequest, id: UUID) -> HttpResponse:
    """Its scenario stays, without the check. A fit that is under way gives a 409."""
    with conflicts():
        services.delete_fit(found(_FITS, "fit", id).pk, user_of(request))
    return HttpResponse(status=204)


@router.get("/fits/{uuid:id}/result", url_name="fit_result", response={200: FitCheck} | errors(404, 409))
def get_fit_result(request: HttpRequest, id: UUID) -> HttpResponse:
    """Real beside simulated, for users whom the fit never saw. It is a 409 until the fit is done."""
    fit = found(_FITS, "fit", id)
    require_done(fit.job, "fit")
    assert fit.held_out_check is not None
    return answer(fit.held_out_check)
