"""The API's routes for a run that is judged by file."""

from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from ninja import Query, Router
from pydantic import BaseModel, Field

from oo_admin.api.conventions import QueryParameters, Refused, answer, errors, found
from oo_admin.api.refusals import in_fields
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from simulations.runs.file_judging.selectors import open_wave
from simulations.runs.file_judging.services import NotAwaited, apply_responses
from simulations.runs.judges.by_file.responses import MAX_BYTES, MAX_MEGABYTES, ResponsesRefused
from simulations.runs.models import Run

router = Router(tags=["Runs"])

_MOST_PROBLEMS = 100
_RESPONSES = {
    "type": "object",
    "description": 'From each request\'s id to "done", "snooze" or "dismiss", or to an object with `action` '
    f"and `dwell_ms`. Up to {MAX_MEGABYTES} MB.",
}


class ResponsesQuery(QueryParameters):
    allow_missing: bool = Field(default=False, description="Record missing responses as failed decisions.")


class AppliedResponses(BaseModel):
    wave: int
    given: int
    missing: int
    is_repeat: bool = Field(description="They had been applied before, so nothing changed.")


@router.get(
    "/runs/{uuid:id}/requests",
    url_name="run_requests",
    response={200: list[dict[str, Any]]} | errors(404, 409),
)
def get_run_requests(request: HttpRequest, id: UUID) -> HttpResponse:
    """The file of requests that a `waiting` run wants judged. Any other status gives a 409."""
    run = _run(id)
    if not (wave := open_wave(run)):
        raise Refused(409, f"The run's status is '{run.job.status}', not 'waiting', so it has no requests.")
    return HttpResponse(wave.requests_json(), content_type="application/json")


@router.post(
    "/runs/{uuid:id}/responses",
    url_name="run_responses",
    response={200: AppliedResponses} | errors(403, 404, 409, 413, 503),
    openapi_extra={
        "requestBody": {"required": True, "content": {"application/json": {"schema": _RESPONSES}}}
    },
)
@requires("runs.add_run")
def send_run_responses(request: HttpRequest, id: UUID, query: Query[ResponsesQuery]) -> HttpResponse:
    """The body is the file of responses. The run goes on, and sending the same again changes nothing."""
    run, data = _run(id), request.read(MAX_BYTES + 1)
    try:
        applied = apply_responses(run, data, user_of(request), allow_missing=query.allow_missing)
    except NotAwaited as refusal:
        raise Refused(409, str(refusal)) from None
    except ResponsesRefused as refusal:
        named, rest = refusal.problems[:_MOST_PROBLEMS], len(refusal.problems[_MOST_PROBLEMS:])
        detail = "\n".join([*named, *[f"And {rest:,} more."] * bool(rest)])
        detail = in_fields(detail, {"--allow-missing": "?allow_missing=true"})
        raise Refused(413 if len(data) > MAX_BYTES else 422, detail) from None
    return answer(AppliedResponses(**asdict(applied)))


def _run(id: UUID) -> Run:
    return found(Run.objects.select_related("job"), "run", id)
