"""Creating, listing and deleting experiments."""

from typing import Any, Literal
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from ninja import Body, Query, Router
from pydantic import Field

from oo_admin.api.conventions import Page, Paging, answer, errors
from oo_admin.api.jobs import add_job_routes
from oo_admin.api.keys import IdempotencyKey, keyed
from oo_admin.api.refusals import conflicts
from oo_admin.jobs.idempotency import started_with
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from simulations.experiments import services
from simulations.experiments.api.lookup import EXPERIMENTS, experiment_of
from simulations.experiments.api.schemas import ExperimentJob, ListedExperiment, WholeExperiment
from simulations.experiments.core.report import Confidence
from simulations.experiments.models import Experiment
from simulations.experiments.requests import ExperimentRequest
from simulations.experiments.tables import ExperimentFilters

router = Router(tags=["Experiments"])


class ExperimentQuery(Paging):
    q: str | None = Field(default=None, description="Words in the name, the treatments or the username.")
    source: Literal["simulated", "real"] | None = None
    confidence: Confidence | None = None


@router.post(
    "/experiments", url_name="experiments", response={201: WholeExperiment} | errors(400, 403, 409, 413)
)
@requires("experiments.add_experiment")
def create_experiment(
    request: HttpRequest, body: Body[ExperimentRequest], key: IdempotencyKey = None
) -> HttpResponse:
    """It starts no round."""
    user = user_of(request)
    with keyed(request, key, body) as service_key:
        if not (experiment := started_with(Experiment, user, service_key)):
            design = body.design()
            experiment = services.create_experiment(
                design.settings,
                design.simulation,
                user,
                calibration=design.calibration,
                name=body.name,
                key=service_key,
            )
    location = reverse("api:experiment", args=[experiment.pk])
    return answer(WholeExperiment.of(experiment_of(experiment.pk), request), 201, {"Location": location})


@router.get("/experiments", url_name="experiments", response={200: Page[ListedExperiment]} | errors())
def list_experiments(request: HttpRequest, query: Query[ExperimentQuery]) -> HttpResponse:
    """Newest first."""
    experiments = ExperimentFilters.applied(query.model_dump(), EXPERIMENTS.defer("frozen_simulation"))
    return query.page(request, experiments, ListedExperiment.of)


@router.get("/experiments/{uuid:id}", url_name="experiment", response={200: WholeExperiment} | errors(404))
def get_experiment(request: HttpRequest, id: UUID) -> HttpResponse:
    return answer(WholeExperiment.of(experiment_of(id), request))


@router.delete("/experiments/{uuid:id}", url_name="experiment", response={204: None} | errors(403, 404, 409))
@requires("experiments.delete_experiment")
def delete_experiment(request: HttpRequest, id: UUID) -> HttpResponse:
    """A round that is under way gives a 409."""
    with conflicts():
        services.delete_experiment(experiment_of(id).pk, user_of(request))
    return HttpResponse(status=204)


def _with_a_job() -> QuerySet[Any]:
    """An experiment is no job: it has a new one for each round, and none before the first."""
    return EXPERIMENTS.filter(job__isnull=False)


def _show_job(experiment: Any, request: HttpRequest) -> ExperimentJob:
    return ExperimentJob.of(experiment, request)


add_job_routes(router, "/experiments", "experiment job", _with_a_job, ExperimentJob, _show_job, "/job")
