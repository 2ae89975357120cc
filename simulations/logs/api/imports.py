"""Importing, listing and deleting logs."""

from typing import IO
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from ninja import Body, Query, Router

from oo_admin.api.conventions import Page, Refused, answer, errors, found
from oo_admin.api.jobs import add_job_routes, require_done
from oo_admin.api.keys import IdempotencyKey, keyed
from oo_admin.api.refusals import conflicts
from oo_admin.api.tables import sent_table, takes_table
from oo_admin.errors import InvalidInput
from oo_admin.jobs.idempotency import started_with
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from oo_admin.tables.options import ReadOptions
from oo_admin.uploads import services as uploads
from oo_admin.uploads.stored_file import open_stored
from simulations.logs import services
from simulations.logs.api.schemas import LogCorrection, LogQuery, LogState, NewLog
from simulations.logs.importer.mapping import ColumnMapping
from simulations.logs.mappings import confirmed_mapping, guessed_fields
from simulations.logs.models import StoredLog
from simulations.logs.records import Contents
from simulations.logs.requests import ServingImport
from simulations.logs.tables import LogFilters

router = Router(tags=["Logs"])

_LOGS = StoredLog.objects.select_related("job__created_by").order_by("-job__created_at", "-pk")
_LISTS = ("context", "action_features", "targets")
_NOT_CORRECTABLE = "Only the failed or cancelled import of a file with a mapping can be corrected."


@router.post(
    "/logs",
    url_name="logs",
    response={201: LogState} | errors(400, 403, 409, 413, 503),
    openapi_extra=takes_table(NewLog),
)
@requires("logs.add_storedlog")
def create_log(request: HttpRequest, key: IdempotencyKey = None) -> HttpResponse:
    """Queue the import of a file or of rows. The first rows are checked now, and the others by the job."""
    # It brings pyarrow with it.
    from simulations.logs.importer.exported import is_export

    sent, user = sent_table(request, NewLog), user_of(request)
    asked, options = sent.options, sent.options.read_options()
    with keyed(request, key, asked, sent.file.name, key and sent.digest()) as service_key:
        if earlier := started_with(StoredLog, user, service_key):
            return _created(earlier, request)
        with sent.at_fault():
            needs_none = asked.mapping is None and is_export(sent.content)
            mapping = None if needs_none else _mapping(sent.content, options, asked.mapping)
        upload = uploads.store(sent.file, user, services.UPLOAD_PURPOSE, options)
        return _created(
            services.start_import(upload, mapping, options, user, asked.name, service_key), request
        )


@router.post(
    "/logs/from-serving", url_name="log_from_serving", response={201: LogState} | errors(400, 403, 409, 413)
)
@requires("logs.add_storedlog")
def create_log_from_serving(
    request: HttpRequest, body: Body[ServingImport], key: IdempotencyKey = None
) -> HttpResponse:
    """Queue a copy of the real, rewarded decisions that were served here."""
    with keyed(request, key, body) as service_key:
        log = services.take_serving_log(body.origin(), user_of(request), body.name, service_key)
    return _created(log, request)


@router.get("/logs", url_name="logs", response={200: Page[LogState]} | errors())
def list_logs(request: HttpRequest, query: Query[LogQuery]) -> HttpResponse:
    """Newest first."""
    logs = LogFilters.applied({"q": query.q, "source": query.source}, query.matching(_LOGS))
    return query.page(request, logs, LogState.of)


add_job_routes(router, "/logs", "log", _LOGS.all, LogState, LogState.of)


@router.delete("/logs/{uuid:id}", url_name="log", response={204: None} | errors(403, 404, 409))
@requires("logs.delete_storedlog")
def delete_log(request: HttpRequest, id: UUID) -> HttpResponse:
    """Its evaluations go with it, and its finished fits stay. Work that is under way on it gives a 409."""
    with conflicts():
        services.delete_log(found(_LOGS, "log", id).pk, user_of(request))
    return HttpResponse(status=204)


@router.post(
    "/logs/{uuid:id}/correct",
    url_name="correct_log",
    response={200: LogState} | errors(400, 403, 404, 409, 413),
)
@requires("logs.add_storedlog")
def correct_log(request: HttpRequest, id: UUID, body: Body[LogCorrection]) -> HttpResponse:
    """Read the file of a failed or cancelled import again, with this mapping and these options."""
    log, options = found(_LOGS, "log", id), body.read_options()
    if not (log.upload and log.can_be_corrected):
        raise Refused(409, _NOT_CORRECTABLE)
    mapping = _mapping(open_stored(log.upload), options, body.mapping)
    with conflicts():
        if not services.correct_import(id, mapping, options, user_of(request), body.name):
            raise Refused(409, _NOT_CORRECTABLE)
    return answer(LogState.of(found(_LOGS, "log", id), request))


def imported_log(id: UUID) -> tuple[StoredLog, Contents]:
    log = found(_LOGS, "log", id)
    require_done(log.job, "log")
    assert log.contents, "They are stored by the import's one step."
    return log, log.contents


def _mapping(file: IO[bytes], options: ReadOptions, given: ColumnMapping | None) -> ColumnMapping:
    """As on the page, only the columns of the first rows can be chosen, spelled as the file has them."""
    from simulations.logs.importer.read import preview_log

    preview = preview_log(file, options)
    try:
        mapping = confirmed_mapping(dict(given) if given else guessed_fields(preview))
    except InvalidInput as refusal:
        hint = "" if given else " The mapping was guessed from the headers: send one."
        raise InvalidInput(
            {f"mapping.{name}": text + hint for name, text in refusal.problems.items()}
        ) from None

    def header(field: str, name: str) -> str | None:
        try:
            preview.require(name)
        except InvalidInput as refusal:
            raise InvalidInput({f"mapping.{field}": refusal.reasons}) from None
        return preview.find(name)

    roles = {role: header(role, name) for role, name in mapping.roles.items()}
    lists = {field: [header(field, name) for name in getattr(mapping, field)] for field in _LISTS}
    return ColumnMapping.checked(**dict(mapping) | roles | lists)


def _created(log: StoredLog, request: HttpRequest) -> HttpResponse:
    return answer(LogState.of(log, request), 201, {"Location": reverse("api:log", args=[log.pk])})
