"""Evaluating a policy on a log."""

from typing import Any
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
from simulations.logs.api.schemas import LogEvaluationState, LogWorkQuery
from simulations.logs.models import LogEvaluation
from simulations.logs.requests import LogEvaluationRequest
from simulations.logs.result_file import result_file

router = Router(tags=["Logs"])

_NOUN = "log evaluation"
_EVALUATIONS = LogEvaluation.objects.select_related("job__created_by").order_by("-job__created_at", "-pk")


@router.post(
    "/logs/{uuid:id}/evaluations",
    url_name="evaluate_log",
    response={201: LogEvaluationState} | errors(400, 403, 404, 409, 413),
)
@requires("logs.add_logevaluation")
def create_log_evaluation(
    request: HttpRequest, id: UUID, body: Body[LogEvaluationRequest], key: IdempotencyKey = None
) -> HttpResponse:
    """Queue the estimate of what a target would have earned. A log that cannot say gives a 409."""
    (_, contents), user = imported_log(id), user_of(request)
    with keyed(request, key, body) as service_key:
        # Looked up first, since the policy may have been archived by now.
        if not (evaluation := started_with(LogEvaluation, user, service_key)):
            if contents.why_not_evaluable:
                raise Refused(409, contents.why_not_evaluable)
            with conflicts():
                evaluation = services.start_evaluation(id, body.target(contents), user, service_key)
    location = reverse("api:log_evaluation", args=[evaluation.pk])
    return answer(LogEvaluationState.of(evaluation, request), 201, {"Location": location})


@router.get(
    "/log-evaluations", url_name="log_evaluations", response={200: Page[LogEvaluationState]} | errors()
)
def list_log_evaluations(request: HttpRequest, query: Query[LogWorkQuery]) -> HttpResponse:
    """Newest first."""
    evaluations = _EVALUATIONS.filter(log=query.log) if query.log else _EVALUATIONS
    return query.page(request, query.matching(evaluations), LogEvaluationState.of)


add_job_routes(router, "/log-evaluations", _NOUN, _EVALUATIONS.all, LogEvaluationState, LogEvaluationState.of)


@router.delete(
    "/log-evaluations/{uuid:id}", url_name="log_evaluation", response={204: None} | errors(403, 404, 409)
)
@requires("logs.delete_logevaluation")
def delete_log_evaluation(request: HttpRequest, id: UUID) -> HttpResponse:
    """One that is under way gives a 409."""
    with conflicts():
        services.delete_evaluation(found(_EVALUATIONS, _NOUN, id).pk, user_of(request))
    return HttpResponse(status=204)


@router.get(
    "/log-evaluations/{uuid:id}/result",
    url_name="log_evaluation_result",
    response={200: dict[str, Any]} | errors(404, 409),
)
def get_log_evaluation_result(request: HttpRequest, id: UUID) -> HttpResponse:
    """The file that `oo-admin logs evaluate --out` writes. It is a 409 until the evaluation is done."""
    evaluation = found(_EVALUATIONS.select_related("log"), _NOUN, id)
    require_done(evaluation.job, _NOUN)
    result, contents = evaluation.result, evaluation.log.contents
    assert result is not None
    assert contents is not None
    return HttpResponse(result_file(result, contents.notes), content_type="application/json")
