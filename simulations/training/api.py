"""The API's routes for training."""

from typing import Any, Self
from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from ninja import Body, Query, Router
from pydantic import Field

from oo_admin.api.conventions import Page, answer, errors, found
from oo_admin.api.jobs import JobQuery, JobState, add_job_routes, job_fields, require_done
from oo_admin.api.keys import IdempotencyKey, keyed
from oo_admin.api.removal import add_delete_route
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from simulations.training.models import Training
from simulations.training.requests import TrainingRequest
from simulations.training.result_file import document
from simulations.training.selectors import listed_trainings
from simulations.training.services import delete_training, start_training

router = Router(tags=["Training"])


class TrainingState(JobState):
    name: str
    source: str
    policy: str | None = Field(description="The name of what it registered, once it is done.")

    @classmethod
    def of(cls, training: Training, request: HttpRequest) -> Self:
        return cls(
            **job_fields(training.job, request, training.get_absolute_url()),
            name=training.name,
            source=training.source,
            policy=training.version.name if training.version else None,
        )


@router.post("/trainings", url_name="trainings", response={201: TrainingState} | errors(400, 403, 409, 413))
@requires("training.add_training")
def create_training(
    request: HttpRequest, body: Body[TrainingRequest], key: IdempotencyKey = None
) -> HttpResponse:
    """Queue the training of a policy. Data that proves too thin fails the job, with the cause in `error`."""
    with keyed(request, key, body) as service_key:
        training = start_training(body, user_of(request), key=service_key)
    location = reverse("api:training", args=[training.pk])
    return answer(TrainingState.of(training, request), 201, {"Location": location})


@router.get("/trainings", url_name="trainings", response={200: Page[TrainingState]} | errors())
def list_trainings(request: HttpRequest, query: Query[JobQuery]) -> HttpResponse:
    """Newest first."""
    return query.page(request, query.matching(listed_trainings()), TrainingState.of)


add_job_routes(router, "/trainings", "training", listed_trainings, TrainingState, TrainingState.of)
add_delete_route(router, "/trainings", "training", Training, delete_training)


@router.get(
    "/trainings/{uuid:id}/result",
    url_name="training_result",
    response={200: dict[str, Any]} | errors(404, 409),
)
def get_training_result(request: HttpRequest, id: UUID) -> HttpResponse:
    """The prior, and how well it predicted held-out users. It is a 409 until the training is done."""
    training = found(Training.objects.all(), "training", id)
    require_done(training.job, "training")
    return JsonResponse(document(training))
