"""The API's routes for model evaluations."""

from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from ninja import Body, Query, Router

from oo_admin.api.conventions import Page, Paging, Refused, answer, errors, found
from oo_admin.api.jobs import add_job_routes, require_done
from oo_admin.api.keys import IdempotencyKey, keyed
from oo_admin.api.removal import add_delete_route
from oo_admin.jobs.idempotency import started_with
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from simulations.rollouts import services
from simulations.rollouts.api_schemas import (
    ModelEvaluationQuery,
    ModelEvaluationResult,
    ModelEvaluationState,
    NewModelEvaluation,
)
from simulations.rollouts.models import Evaluation
from simulations.rollouts.records import Episode
from simulations.rollouts.requests import episode_settings, usual_n_seeds
from simulations.rollouts.tables import EvaluationFilters, listed_evaluations

router = Router(tags=["Model evaluations"])

ALL, ONE, NOUN = "/model-evaluations", "/model-evaluations/{uuid:id}", "model evaluation"


def _evaluations() -> QuerySet[Evaluation]:
    return listed_evaluations().defer(None).defer("stored_standings")


@router.post(
    ALL, url_name="model_evaluations", response={201: ModelEvaluationState} | errors(400, 403, 409, 413)
)
@requires("rollouts.add_evaluation")
def create_model_evaluation(
    request: HttpRequest, body: Body[NewModelEvaluation], key: IdempotencyKey = None
) -> HttpResponse:
    """Queue an evaluation of the model or the command that the operator has set up. Each seed is a call."""
    user = user_of(request)
    with keyed(request, key, body) as once:
        evaluation = started_with(Evaluation, user, once) or _start(body, user, once)
    location = {"Location": reverse("api:model_evaluation", args=[evaluation.pk])}
    return answer(ModelEvaluationState.of(evaluation, request), 201, location)


@router.get(ALL, url_name="model_evaluations", response={200: Page[ModelEvaluationState]} | errors())
def list_model_evaluations(request: HttpRequest, query: Query[ModelEvaluationQuery]) -> HttpResponse:
    """Newest first."""
    evaluations = query.searched(query.matching(_evaluations()), EvaluationFilters)
    return query.page(request, evaluations, ModelEvaluationState.of)


add_job_routes(router, ALL, NOUN, _evaluations, ModelEvaluationState, ModelEvaluationState.of)
add_delete_route(router, ALL, NOUN, Evaluation, services.delete_evaluation)


@router.get(
    f"{ONE}/result",
    url_name="model_evaluation_result",
    response={200: ModelEvaluationResult} | errors(404, 409),
)
def get_model_evaluation_result(request: HttpRequest, id: UUID) -> HttpResponse:
    """The model beside the built-in policies. It is a 409 until the evaluation is done."""
    evaluation = found(_evaluations().defer(None), NOUN, id)
    require_done(evaluation.job, NOUN)
    return answer(ModelEvaluationResult.of(evaluation))


@router.post(
    f"{ONE}/ask-again", url_name="ask_again", response={200: ModelEvaluationState} | errors(403, 404, 409)
)
@requires("jobs.change_job")
def ask_again(request: HttpRequest, id: UUID) -> HttpResponse:
    """Queue the seeds of a finished evaluation for which the model gave no answer."""
    evaluation = found(_evaluations().defer(None), NOUN, id)
    if not services.ask_again(evaluation, user_of(request)):
        raise Refused(409, services.NOTHING_TO_ASK)
    return answer(ModelEvaluationState.of(evaluation, request))


@router.get(f"{ONE}/episodes", url_name="episodes", response={200: Page[Episode]} | errors(404))
def list_episodes(request: HttpRequest, id: UUID, query: Query[Paging]) -> HttpResponse:
    """Those played so far, whole, in the order of their seeds as given."""
    episodes = found(listed_evaluations(), NOUN, id).episodes.defer("outline", "built_in")
    return query.page(request, episodes, lambda stored, _: stored.episode)


@router.get(f"{ONE}/episodes/{{int:seed}}", url_name="episode", response={200: Episode} | errors(404))
def get_episode(request: HttpRequest, id: UUID, seed: int) -> HttpResponse:
    """The prompt, the model's answer, and each round."""
    if stored := found(listed_evaluations(), NOUN, id).episodes.filter(seed=seed).first():
        return answer(stored.episode)
    raise Refused(404, "This evaluation has not played that seed.", "seed")


def _start(body: NewModelEvaluation, user: User, key: str) -> Evaluation:
    settings = episode_settings(**body.given(without={"player", "label", "seeds"}))
    seeds = range(usual_n_seeds()) if body.seeds is None else body.seeds
    return services.start_evaluation(settings, seeds, body.model(), body.label, user, key=key)
