"""What the routes of an experiment share: finding it, and starting its next round once."""

from collections.abc import Callable
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from oo_admin.api.conventions import answer, found
from oo_admin.api.keys import is_repeat, keyed
from simulations.experiments.api.schemas import ExperimentJob
from simulations.experiments.models import Experiment

EXPERIMENTS = Experiment.objects.select_related("job__created_by", "created_by").order_by(
    "-created_at", "-pk"
)
ROUND = "/experiments/{uuid:id}/rounds/{int:number}"


def experiment_of(id: UUID) -> Experiment:
    return found(EXPERIMENTS, "experiment", id)


def start_round(
    request: HttpRequest, id: UUID, number: int, key: str | None, asked: object, start: Callable[[], object]
) -> HttpResponse:
    """The round's number already keeps it from starting twice. A key turns that 409 into the first answer."""
    experiment, repeated = experiment_of(id), is_repeat(request, key)
    with keyed(request, key, asked):
        if not (repeated and experiment.job and experiment.job_first_round >= number - 1):
            start()
    experiment = experiment_of(id)
    location = reverse("api:experiment_job", args=[id])
    return answer(ExperimentJob.of(experiment, request), 201, {"Location": location})
