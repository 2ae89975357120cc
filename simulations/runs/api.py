"""The API's routes for runs. Whoever mounts them attaches authentication."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.urls import reverse
from ninja import Body, HeaderEx, P, Query, Router

from oo_admin.api.conventions import Refused, answer, errors, url_with
from oo_admin.errors import InvalidInput
from oo_admin.jobs.idempotency import started_with
from oo_admin.jobs.models import Status
from oo_admin.jobs.services import cancel_job, retry_job
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from simulations.runs import api_schemas as schemas
from simulations.runs.explorer.search import EventFilter, find_events
from simulations.runs.models import Run
from simulations.runs.result_file import result_json
from simulations.runs.selectors import EventsGone, require_events, result_of
from simulations.runs.services import start_run
from simulations.runs.tables import RunFilters, listed_runs
from simulations.scenarios.selectors import started_on

router = Router(tags=["Runs"])

KEY = "Idempotency-Key"


@router.post("/runs", url_name="runs", response={201: schemas.RunState} | errors(400, 403, 409, 413))
@requires("runs.add_run")
def create_run(
    request: HttpRequest,
    body: Body[schemas.NewRun],
    key: HeaderEx[str | None, P(alias=KEY, max_length=255)] = None,
) -> HttpResponse:
    """Queue a run. When you repeat an `Idempotency-Key`, you get the run that it first started."""
    user, key = user_of(request), f"api/{key}" if key else ""
    # Looked up first, since what the body names may be gone by now.
    run = started_with(Run, user, key) or start_run(body.frozen(), user, name=body.name, key=key)
    if key and not body.asks_for(run):
        raise Refused(409, f"This key started run {run.pk}, with another body. Use a new key.", KEY)
    return answer(schemas.RunState.of(run, request), 201, {"Location": reverse("api:run", args=[run.pk])})


@router.get("/runs", url_name="runs", response={200: schemas.RunPage} | errors())
def list_runs(request: HttpRequest, query: Query[schemas.RunQuery]) -> HttpResponse:
    """Newest first."""
    runs = _matching(query)
    count = runs.count()
    items = [schemas.RunState.of(run, request) for run in runs[query.rows]]
    return answer(schemas.RunPage(items=items, count=count, next=query.next_page(request, count)))


@router.get("/runs/{uuid:id}", url_name="run", response={200: schemas.RunState} | errors(404))
def get_run(request: HttpRequest, id: UUID) -> HttpResponse:
    """Poll this until `status` is `done`, `failed` or `cancelled`."""
    return answer(schemas.RunState.of(_run(id), request))


@router.get(
    "/runs/{uuid:id}/result", url_name="result", response={200: dict[str, Any]} | errors(404, 409, 410)
)
def get_result(request: HttpRequest, id: UUID, query: Query[schemas.ResultQuery]) -> HttpResponseBase:
    """The result file, streamed. It is a 409 until the run is done, and with pruned events a 410."""
    run = _run(id)
    result = result_of(run) if run.job.status == Status.DONE else None
    if result is None:
        raise _not_done(run)
    # Once streaming has begun, a failure could only cut the file short.
    if query.events:
        try:
            require_events(run)
        except EventsGone as gone:
            raise Refused(410, f"{gone} Add ?events=false for the rest of the result.", "events") from None
    return StreamingHttpResponse(result_json(run, result, query.events), content_type="application/json")


@router.get(
    "/runs/{uuid:id}/events", url_name="events", response={200: schemas.EventPage} | errors(404, 409, 410)
)
def list_events(request: HttpRequest, id: UUID, query: Query[schemas.EventQuery]) -> HttpResponse:
    """By user, round and policy. A page may be short or empty before the end: follow `next` until null.

    `features.NAME` filters on any feature: `yes` or `no`, a level, a number, or a range such as `10..30`.
    """
    run = _run(id)
    if run.job.status != Status.DONE:
        raise _not_done(run)
    wanted = EventFilter.parse(run.config, request.GET.dict() | query.model_dump())
    try:
        found = find_events(run, wanted, after=query.after, limit=query.limit)
    except EventsGone as gone:
        raise Refused(410, str(gone)) from None
    onward = None if found.next is None else url_with(request, after=found.next)
    return answer(schemas.EventPage(items=found.rows.to_pylist(), count=found.total, next=onward))


@router.post(
    "/runs/{uuid:id}/cancel", url_name="cancel", response={200: schemas.RunState} | errors(403, 404, 409)
)
@requires("jobs.change_job")
def cancel_run(request: HttpRequest, id: UUID) -> HttpResponse:
    """Cancelling twice is no error. A run that is done or has failed gives a 409."""
    run = _run(id)
    cancel_job(run.job, user_of(request))
    if run.job.status != Status.CANCELLED:
        raise Refused(409, f"The run's status is already '{run.job.status}', so there is nothing to cancel.")
    return answer(schemas.RunState.of(run, request))


@router.post(
    "/runs/{uuid:id}/retry", url_name="retry", response={200: schemas.RunState} | errors(403, 404, 409)
)
@requires("jobs.change_job")
def retry_run(request: HttpRequest, id: UUID) -> HttpResponse:
    """Go on with a failed or cancelled run, keeping its finished shards. Any other gives a 409."""
    run = _run(id)
    if not retry_job(run.job, user_of(request)):
        raise Refused(409, f"The run's status is '{run.job.status}', so there is nothing to retry.")
    return answer(schemas.RunState.of(run, request))


def _run(id: UUID) -> Run:
    if run := Run.objects.select_related("job__created_by").filter(pk=id).first():
        return run
    raise Refused(404, f"There is no run {id}.", "id")


def _not_done(run: Run) -> Refused:
    return Refused(409, f"The run's status is '{run.job.status}', not 'done'. {run.job.error}".strip())


def _matching(query: schemas.RunQuery) -> QuerySet[Run]:
    exact = {
        "job__status": query.status,
        "outcome": query.outcome,
        "job__created_by__username": query.created_by,
        "pinned": query.pinned,
    }
    runs = (
        listed_runs().defer(None).filter(**{key: value for key, value in exact.items() if value is not None})
    )
    if query.scenario is not None:
        runs = runs.filter(started_on(query.scenario))
    filters = RunFilters({"q": query.q, "policy": query.policy}, runs)
    if not filters.is_valid():
        raise InvalidInput({field: " ".join(messages) for field, messages in filters.errors.items()})
    matches: QuerySet[Run] = filters.qs
    return matches
