"""The API's routes for sweeps."""

from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import reverse
from ninja import Body, Query, Router

from oo_admin.api.conventions import Page, Refused, answer, errors, found
from oo_admin.api.jobs import add_job_routes, require_done
from oo_admin.api.keys import IdempotencyKey, keyed
from oo_admin.api.media import gives_file
from oo_admin.api.refusals import renaming
from oo_admin.api.removal import add_delete_route
from oo_admin.jobs.idempotency import started_with
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from oo_admin.pages.spreadsheets import CSV, csv_response
from simulations.sweeps.api_schemas import NewSweep, SweepFindings, SweepQuery, SweepState
from simulations.sweeps.models import Sweep
from simulations.sweeps.records import SweepResult
from simulations.sweeps.services import confirm_best, delete_sweep, start_sweep
from simulations.sweeps.tables import SweepFilters, listed_sweeps, settings_sheet

router = Router(tags=["Sweeps"])


def _sweeps() -> QuerySet[Sweep]:
    return listed_sweeps().defer(None).defer("confirmation__frozen_config")


@router.post("/sweeps", url_name="sweeps", response={201: SweepState} | errors(400, 403, 409, 413))
@requires("sweeps.add_sweep")
def create_sweep(request: HttpRequest, body: Body[NewSweep], key: IdempotencyKey = None) -> HttpResponse:
    """Queue a sweep. Once it is done, it starts the run that confirms its best setting."""
    user = user_of(request)
    with keyed(request, key, body) as once, renaming("policies", "baseline"):
        sweep = started_with(Sweep, user, once) or start_sweep(body.frozen(), user, name=body.name, key=once)
    return answer(SweepState.of(sweep, request), 201, {"Location": reverse("api:sweep", args=[sweep.pk])})


@router.get("/sweeps", url_name="sweeps", response={200: Page[SweepState]} | errors())
def list_sweeps(request: HttpRequest, query: Query[SweepQuery]) -> HttpResponse:
    """Newest first."""
    sweeps = query.searched(query.matching(_sweeps()), SweepFilters)
    if query.outcome:
        sweeps = sweeps.filter(confirmation__outcome=query.outcome)
    return query.page(request, sweeps, SweepState.of)


add_job_routes(router, "/sweeps", "sweep", _sweeps, SweepState, SweepState.of)
add_delete_route(router, "/sweeps", "sweep", Sweep, delete_sweep)


@router.get(
    "/sweeps/{uuid:id}/result", url_name="sweep_result", response={200: SweepFindings} | errors(404, 409)
)
def get_sweep_result(request: HttpRequest, id: UUID) -> HttpResponse:
    """Each setting against the baseline, and the conclusion. It is a 409 until the sweep is done."""
    return answer(SweepFindings.of(*_finished(id)))


@router.get("/sweeps/{uuid:id}/settings.csv", url_name="sweep_csv", **gives_file([CSV], 404, 409))
def get_sweep_csv(request: HttpRequest, id: UUID) -> HttpResponseBase:
    """The same settings, for a spreadsheet."""
    sweep, result = _finished(id)
    return csv_response(sweep.name, *settings_sheet(sweep.config, result))


@router.post(
    "/sweeps/{uuid:id}/confirm", url_name="confirm_sweep", response={200: SweepState} | errors(403, 404, 409)
)
@requires("sweeps.add_sweep")
def confirm_sweep(request: HttpRequest, id: UUID) -> HttpResponse:
    """Start the confirming run anew, after it was deleted. If the sweep has one, nothing changes."""
    sweep, _ = _finished(id)
    confirm_best(sweep, user_of(request))
    if sweep.confirmation_id is None:
        raise Refused(409, "There is nothing to confirm: the baseline came first, or no setting is valid.")
    return answer(SweepState.of(sweep, request))


def _finished(id: UUID) -> tuple[Sweep, SweepResult]:
    sweep = found(_sweeps(), "sweep", id)
    require_done(sweep.job, "sweep")
    assert sweep.result
    return sweep, sweep.result
