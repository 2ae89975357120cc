"""The API's routes for runs. Whoever mounts them attaches authentication."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.urls import reverse
from ninja import Body, Query, Router

from oo_admin.api.conventions import Page, Refused, answer, errors, found, url_with
from oo_admin.api.jobs import add_job_routes, require_done
from oo_admin.api.keys import KEY, IdempotencyKey, keyed, service_key
from oo_admin.api.refusals import conflicts
from oo_admin.api.removal import add_delete_route
from oo_admin.errors import InvalidInput
from oo_admin.jobs.idempotency import started_with
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from simulations.runs import api_schemas as schemas
from simulations.runs.deletion import delete_run
from simulations.runs.explorer.search import EventFilter, find_events
from simulations.runs.models import Run
from simulations.runs.new_run import NewRun
from simulations.runs.notes import annotate_run, notes_version
from simulations.runs.requests import again
from simulations.runs.result_file import result_json
from simulations.runs.selectors import EventsGone, require_events, result_of
from simulations.runs.services import set_pinned, start_run
from simulations.runs.tables import RunFilters, listed_runs
from simulations.scenarios.selectors import started_on

router = Router(tags=["Runs"])


@router.post("/runs", url_name="runs", response={201: schemas.RunState} | errors(400, 403, 409, 413))
@requires("runs.add_run")
def create_run(request: HttpRequest, body: Body[NewRun], key: IdempotencyKey = None) -> HttpResponse:
    """Queue a run. When you repeat an `Idempotency-Key`, you get the run that it first started."""
    user, key = user_of(request), service_key(key)
    # Looked up first, since what the body names may be gone by now.
    run = started_with(Run, user, key) or start_run(body.frozen(), user, name=body.name, key=key)
    # Not `keyed`: a run says what was asked, also for the keys that were used before those were recorded.
    if key and not body.asks_for(run):
        raise Refused(409, f"This key started run {run.pk}, with another body. Use a new key.", KEY)
    return created(request, run)


@router.get("/runs", url_name="runs", response={200: Page[schemas.RunState]} | errors())
def list_runs(request: HttpRequest, query: Query[schemas.RunQuery]) -> HttpResponse:
    """Newest first."""
    return query.page(request, _matching(query), schemas.RunState.of)


add_job_routes(router, "/runs", "run", Run.objects.all, schemas.RunState, schemas.RunState.of)
add_delete_route(router, "/runs", "run", Run, delete_run)


@router.patch(
    "/runs/{uuid:id}", url_name="run", response={200: schemas.RunState} | errors(400, 403, 404, 409, 413)
)
@requires("runs.change_run")
def change_run(request: HttpRequest, id: UUID, body: Body[schemas.RunChanges]) -> HttpResponse:
    """Set its notes, its tags or its pin."""
    run, user = _run(id), user_of(request)
    with conflicts(), transaction.atomic():
        if body.pinned is not None:
            set_pinned(run, user, body.pinned)
        notes = run.notes if body.notes is None else body.notes
        tags = run.tags if body.tags is None else " ".join(body.tags)
        annotate_run(run, user, notes=notes, tags=tags, seen=notes_version(run))
    return answer(schemas.RunState.of(run, request))


@router.post(
    "/runs/{uuid:id}/again",
    url_name="run_again",
    response={201: schemas.RunState} | errors(400, 403, 404, 409, 413),
)
@requires("runs.add_run")
def run_again(
    request: HttpRequest, id: UUID, body: Body[schemas.Repetition], key: IdempotencyKey = None
) -> HttpResponse:
    """Queue a new run with this one's own copies of its scenario and policies, on today's engine."""
    user = user_of(request)
    with keyed(request, key, body) as once:
        if (run := started_with(Run, user, once)) is None:
            earlier = _run(id)
            config = again(earlier.config, body.new_seed, body.n_users)
            run = start_run(config, user, name=earlier.name, key=once)
    return created(request, run)


@router.get(
    "/runs/{uuid:id}/result", url_name="result", response={200: dict[str, Any]} | errors(404, 409, 410, 503)
)
def get_result(request: HttpRequest, id: UUID, query: Query[schemas.ResultQuery]) -> HttpResponseBase:
    """The result file, streamed. It is a 409 until the run is done, and with pruned events a 410."""
    run = _run(id)
    require_done(run.job, "run")
    result = result_of(run)
    if result is None:
        raise Refused(404, f"Run {id} has just been deleted.", "id")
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
    require_done(run.job, "run")
    wanted = EventFilter.parse(run.config, request.GET.dict() | query.model_dump())
    try:
        page = find_events(run, wanted, after=query.after, limit=query.limit)
    except EventsGone as gone:
        raise Refused(410, str(gone)) from None
    onward = None if page.next is None else url_with(request, after=page.next)
    return answer(schemas.EventPage(items=page.rows.to_pylist(), count=page.total, next=onward))


def created(request: HttpRequest, run: Run) -> HttpResponse:
    return answer(schemas.RunState.of(run, request), 201, {"Location": reverse("api:run", args=[run.pk])})


def _run(id: UUID) -> Run:
    return found(Run.objects.select_related("job__created_by"), "run", id)


def _matching(query: schemas.RunQuery) -> QuerySet[Run]:
    exact = query.model_dump(include={"outcome", "pinned"}, exclude_none=True)
    runs = query.matching(listed_runs().defer(None).filter(**exact))
    if query.scenario is not None:
        runs = runs.filter(started_on(query.scenario))
    filters = RunFilters({"q": query.q, "policy": query.policy}, runs)
    if not filters.is_valid():
        raise InvalidInput({field: " ".join(messages) for field, messages in filters.errors.items()})
    matches: QuerySet[Run] = filters.qs
    return matches
