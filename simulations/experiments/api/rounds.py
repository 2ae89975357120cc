"""Reading and steering rounds. A path names its round, so a request sent twice cannot start the next."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from ninja import Body, Router
from pydantic import Field

from oo_admin.api.conventions import Refused, answer, errors
from oo_admin.api.keys import IdempotencyKey
from oo_admin.api.refusals import conflicts
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from oo_admin.record import Record
from simulations.experiments import services
from simulations.experiments.api.lookup import ROUND, experiment_of, start_round
from simulations.experiments.api.schemas import ExperimentJob, StoredRound, WholeExperiment
from simulations.experiments.core.plan import Plan
from simulations.experiments.records import RoundRecord
from simulations.experiments.requests import finished_calibration

router = Router(tags=["Experiments"])

_REFUSALS = errors(400, 403, 404, 409, 413)
_CHANGED = {200: WholeExperiment} | _REFUSALS


class Advance(Record):
    to_the_end: bool = Field(default=False, description="Go on until a candidate, or the last round.")


class CellWeights(Record):
    cells: dict[str, float] | None = Field(
        min_length=1, description="Of control, explore and optimized, adding up to 1. Null is as planned."
    )


class OutcomeCap(Record):
    outcome_cap: float | None = Field(gt=0, description="Null is no cap.")


class ChosenCalibration(Record):
    calibration: UUID


@router.get(ROUND, url_name="experiment_round", response={200: StoredRound} | errors(404))
def get_experiment_round(request: HttpRequest, id: UUID, number: int) -> HttpResponse:
    """Rounds count from 1. One exists once its job has stored it."""
    stored = experiment_of(id).rounds.defer("data").filter(index=number - 1).first()
    if stored is None:
        raise Refused(404, f"This experiment has no round {number} yet.", "number")
    report = RoundRecord.model_validate(stored.record).report
    return answer(
        StoredRound(
            number=number, file_name=stored.file_name or None, stored_at=stored.stored_at, report=report
        )
    )


@router.get(f"{ROUND}/plan", url_name="experiment_plan", response={200: Plan} | errors(404))
def get_experiment_plan(request: HttpRequest, id: UUID, number: int) -> HttpResponse:
    """Of a past round, of the next one, or after the schedule's end the final allocation."""
    if not (plan := experiment_of(id).plan_of(number)):
        raise Refused(404, f"Round {number} has no plan yet.", "number")
    return answer(plan)


@router.post(f"{ROUND}/advance", url_name="advance_experiment", response={201: ExperimentJob} | _REFUSALS)
@requires("experiments.change_experiment")
def advance_experiment(
    request: HttpRequest, id: UUID, number: int, body: Body[Advance], key: IdempotencyKey = None
) -> HttpResponse:
    """Queue the next round of simulated visitors."""

    def start() -> None:
        with conflicts():
            services.simulate_rounds(id, number - 1, user_of(request), to_the_end=body.to_the_end)

    return start_round(request, id, number, key, body, start)


@router.put(f"{ROUND}/cells", url_name="experiment_cells", response=_CHANGED)
@requires("experiments.change_experiment")
def set_experiment_cells(
    request: HttpRequest, id: UUID, number: int, body: Body[CellWeights]
) -> HttpResponse:
    """For the next round alone."""
    with conflicts():
        services.override_cells(experiment_of(id).pk, number - 1, body.cells, user_of(request))
    return _now(id, request)


@router.put(f"{ROUND}/cap", url_name="experiment_cap", response=_CHANGED)
@requires("experiments.change_experiment")
def set_experiment_cap(request: HttpRequest, id: UUID, number: int, body: Body[OutcomeCap]) -> HttpResponse:
    """`number` is one more than the stored rounds. A job fits those again, under the cap."""
    with conflicts():
        services.cap_outcomes(experiment_of(id).pk, number - 1, body.outcome_cap, user_of(request))
    return _now(id, request)


@router.put(f"{ROUND}/calibration", url_name="experiment_calibration", response=_CHANGED)
@requires("experiments.change_experiment")
def set_experiment_calibration(
    request: HttpRequest, id: UUID, number: int, body: Body[ChosenCalibration]
) -> HttpResponse:
    """It corrects the next round and those after it."""
    settings, calibration = experiment_of(id).settings, finished_calibration(body.calibration)
    assert calibration.map is not None
    calibration.map.require(settings.metric, len(settings.treatments))
    with conflicts():
        services.apply_calibration(id, number - 1, calibration, user_of(request))
    return _now(id, request)


def _now(id: UUID, request: HttpRequest) -> HttpResponse:
    return answer(WholeExperiment.of(experiment_of(id), request))
