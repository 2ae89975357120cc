"""Starting, reading and deleting calibrations."""

from typing import Self
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from ninja import Body, Query, Router
from pydantic import Field

from oo_admin.api.conventions import Page, answer, errors, found
from oo_admin.api.jobs import JobQuery, JobState, add_job_routes, job_fields, require_done
from oo_admin.api.keys import IdempotencyKey, keyed
from oo_admin.api.refusals import conflicts
from oo_admin.jobs.idempotency import started_with
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from simulations.experiments import calibration_work
from simulations.experiments.model.calibration import Calibration as CoverageMap
from simulations.experiments.models import Calibration
from simulations.experiments.requests import CalibrationRequest
from simulations.experiments.tables import CalibrationFilters

router = Router(tags=["Calibrations"])

_CALIBRATIONS = Calibration.objects.select_related("job__created_by").order_by("-job__created_at", "-pk")


class CalibrationQuery(JobQuery):
    q: str | None = Field(default=None, description="Words in the name, the metric or the username.")


class CalibrationState(JobState):
    name: str
    measured_on: str
    metric: str
    n_treatments: int
    binary: bool
    n_experiments: int
    n_rounds: int
    n_visitors: int
    forest: str
    seed: int

    @classmethod
    def of(cls, calibration: Calibration, request: HttpRequest) -> Self:
        return cls(
            **job_fields(calibration.job, request, calibration.get_absolute_url()),
            **calibration.config.model_dump(exclude={"format", "simulation"}),
            name=calibration.name,
            measured_on=calibration.config.measured_on,
        )


@router.post(
    "/calibrations", url_name="calibrations", response={201: CalibrationState} | errors(400, 403, 409, 413)
)
@requires("experiments.add_calibration")
def create_calibration(
    request: HttpRequest, body: Body[CalibrationRequest], key: IdempotencyKey = None
) -> HttpResponse:
    """Queue the simulated experiments that measure how often intervals hold the truth."""
    user = user_of(request)
    with keyed(request, key, body) as service_key:
        # Looked up first, since the experiment may be gone by now.
        calibration = started_with(Calibration, user, service_key) or calibration_work.start_calibration(
            body.config(), user, name=body.name, key=service_key
        )
    location = reverse("api:calibration", args=[calibration.pk])
    return answer(CalibrationState.of(calibration, request), 201, {"Location": location})


@router.get("/calibrations", url_name="calibrations", response={200: Page[CalibrationState]} | errors())
def list_calibrations(request: HttpRequest, query: Query[CalibrationQuery]) -> HttpResponse:
    """Newest first."""
    calibrations = CalibrationFilters.applied({"q": query.q}, query.matching(_CALIBRATIONS))
    return query.page(request, calibrations, CalibrationState.of)


add_job_routes(
    router, "/calibrations", "calibration", _CALIBRATIONS.all, CalibrationState, CalibrationState.of
)


@router.delete(
    "/calibrations/{uuid:id}", url_name="calibration", response={204: None} | errors(403, 404, 409)
)
@requires("experiments.delete_calibration")
def delete_calibration(request: HttpRequest, id: UUID) -> HttpResponse:
    """Experiments keep their copy of its map. One that is under way gives a 409."""
    with conflicts():
        calibration_work.delete_calibration(found(_CALIBRATIONS, "calibration", id).pk, user_of(request))
    return HttpResponse(status=204)


@router.get(
    "/calibrations/{uuid:id}/result",
    url_name="calibration_result",
    response={200: CoverageMap} | errors(404, 409),
)
def get_calibration_result(request: HttpRequest, id: UUID) -> HttpResponse:
    """The map, as `oo-admin experiment analyze --calibration` takes it. It is a 409 until it is done."""
    calibration = found(_CALIBRATIONS, "calibration", id)
    require_done(calibration.job, "calibration")
    assert calibration.map is not None
    return answer(calibration.map)
