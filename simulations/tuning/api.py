"""The API's routes for tuning cycles."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from ninja import Body, Query, Router

from oo_admin.api.conventions import Page, answer, errors, found
from oo_admin.api.jobs import add_job_routes, require_done
from oo_admin.api.keys import IdempotencyKey, keyed
from oo_admin.api.refusals import conflicts
from oo_admin.api.removal import add_delete_route
from oo_admin.jobs.idempotency import started_with
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from simulations.tuning import services
from simulations.tuning.api_schemas import Adoption, NewTuning, Rejection, TuningQuery, TuningState
from simulations.tuning.models import Tuning
from simulations.tuning.result_file import document
from simulations.tuning.selectors import listed_tunings
from simulations.tuning.tables import TuningFilters

router = Router(tags=["Tuning"])

_DECISION = {200: TuningState} | errors(400, 403, 404, 409, 413)


def _tunings() -> QuerySet[Tuning]:
    return listed_tunings().select_related("decided_by").defer(None).defer("stored_outcome")


@router.post("/tunings", url_name="tunings", response={201: TuningState} | errors(400, 403, 409, 413))
@requires("tuning.add_tuning")
def create_tuning(request: HttpRequest, body: Body[NewTuning], key: IdempotencyKey = None) -> HttpResponse:
    """Queue a cycle, which looks for rules that make the policy better."""
    user = user_of(request)
    with keyed(request, key, body) as once:
        tuning = started_with(Tuning, user, once) or services.start_tuning(body.order(), user, key=once)
    return answer(TuningState.of(tuning, request), 201, {"Location": reverse("api:tuning", args=[tuning.pk])})


@router.get("/tunings", url_name="tunings", response={200: Page[TuningState]} | errors())
def list_tunings(request: HttpRequest, query: Query[TuningQuery]) -> HttpResponse:
    """Newest first."""
    tunings = query.searched(query.matching(_tunings()), TuningFilters)
    if query.standing:
        tunings = tunings.filter(standing=query.standing)
    return query.page(request, tunings, TuningState.of)


add_job_routes(router, "/tunings", "tuning", _tunings, TuningState, TuningState.of)
add_delete_route(router, "/tunings", "tuning", Tuning, services.delete_tuning)


@router.get(
    "/tunings/{uuid:id}/result", url_name="tuning_result", response={200: dict[str, Any]} | errors(404, 409)
)
def get_tuning_result(request: HttpRequest, id: UUID) -> HttpResponse:
    """The file that `oo-admin tune` writes. It is a 409 until the cycle is done."""
    tuning = found(Tuning.objects.select_related("job"), "tuning", id)
    require_done(tuning.job, "tuning")
    assert tuning.outcome
    return JsonResponse(document(tuning, tuning.outcome))


@router.post("/tunings/{uuid:id}/adopt", url_name="adopt_tuning", response=_DECISION)
@requires("tuning.change_tuning")
def adopt_tuning(request: HttpRequest, id: UUID, body: Body[Adoption]) -> HttpResponse:
    """Register the staged proposal as a new version, which `adopted_as` names. Repeating changes nothing."""
    tuning = found(_tunings(), "tuning", id)
    with conflicts():
        services.adopt(tuning, user_of(request), body.name)
    return answer(TuningState.of(tuning, request))


@router.post("/tunings/{uuid:id}/reject", url_name="reject_tuning", response=_DECISION)
@requires("tuning.change_tuning")
def reject_tuning(request: HttpRequest, id: UUID, body: Body[Rejection]) -> HttpResponse:
    """Turn the staged proposal down. Repeating changes nothing."""
    tuning = found(_tunings(), "tuning", id)
    with conflicts():
        services.reject(tuning, user_of(request), body.reason)
    return answer(TuningState.of(tuning, request))
