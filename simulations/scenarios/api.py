"""The API's routes for scenarios. Whoever mounts them attaches authentication."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from typing import Literal

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from ninja import Body, HeaderEx, P, Query, Router
from pydantic import BaseModel, Field

from oo_admin.api.conventions import NextPage, Paging, QueryParameters, Refused, answer, errors
from oo_admin.api.keys import IdempotencyKey, made_once
from oo_admin.api.media import gives_file
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from simulations.records.scenario import Scenario
from simulations.scenarios import services
from simulations.scenarios.download import scenario_download
from simulations.scenarios.files import MEDIA_TYPES, read_scenario
from simulations.scenarios.models import StoredScenario
from simulations.scenarios.selectors import all_scenarios, offered_shipped, stored_named
from simulations.scenarios.validation import parse_scenario

router = Router(tags=["Scenarios"])

# A name may hold a slash.
ONE = "/scenarios/{path:name}"

IfMatch = HeaderEx[str | None, P(alias="If-Match", description="The `ETag` that the change starts from.")]


class ListedScenario(BaseModel):
    name: str
    description: str
    personas: list[str]
    features: list[str] = Field(description="Those that it declares, on top of the default ones.")
    actions: list[str] = Field(description="Its catalogue, which is empty where tasks are generated.")
    backlog: bool = Field(description="Whether tasks stay until they are done.")
    users_can_leave: bool
    shipped: bool = Field(description="A shipped scenario cannot be replaced or deleted.")


class ScenarioPage(BaseModel):
    items: list[ListedScenario]
    count: int = Field(description="Over all pages.")
    next: NextPage


class ImportQuery(QueryParameters):
    name: str = Field(default="", description="It replaces the name in the file.")


class FileQuery(QueryParameters):
    format: Literal["toml", "json"] = "toml"


@router.get("/scenarios", url_name="scenarios", response={200: ScenarioPage} | errors())
def list_scenarios(request: HttpRequest, query: Query[Paging]) -> HttpResponse:
    """The shipped ones, then the team's by name."""
    scenarios, shipped = list(all_scenarios().values()), offered_shipped()
    items = [
        ListedScenario(
            name=scenario.name,
            description=scenario.description,
            personas=[persona.name for persona in scenario.personas],
            features=list(scenario.features),
            actions=[action.name for action in scenario.actions],
            backlog=scenario.backlog is not None,
            users_can_leave=scenario.users_can_leave,
            shipped=scenario.name in shipped,
        )
        for scenario in scenarios[query.rows]
    ]
    count = len(scenarios)
    return answer(ScenarioPage(items=items, count=count, next=query.next_page(request, count)))


@router.post("/scenarios", url_name="scenarios", response={201: Scenario} | errors(400, 403, 409, 413))
@requires("scenarios.add_storedscenario")
def create_scenario(request: HttpRequest, body: Body[Scenario], key: IdempotencyKey = None) -> HttpResponse:
    """The body is a whole scenario. To clone one, get it and change its `name`."""
    return _create(request, key, body, "Through the API.")


@router.post(
    "/scenario-files",
    url_name="import_scenario",
    response={201: Scenario} | errors(403, 409, 413),
    openapi_extra={
        "requestBody": {"required": True, "content": {each: {"schema": {}} for each in MEDIA_TYPES.values()}}
    },
)
@requires("scenarios.add_storedscenario")
def import_scenario(
    request: HttpRequest, query: Query[ImportQuery], key: IdempotencyKey = None
) -> HttpResponse:
    """The body is a scenario's file as it is, in TOML or JSON."""
    scenario = read_scenario(BytesIO(request.body))
    if query.name:
        scenario = parse_scenario(dict(scenario) | {"name": query.name})
    return _create(request, key, scenario, "Imported.")


@router.get(
    "/scenario-files/{path:name}", url_name="export_scenario", **gives_file([*MEDIA_TYPES.values()], 404)
)
def export_scenario(request: HttpRequest, name: str, query: Query[FileQuery]) -> HttpResponse:
    """The file that the scenario's page exports."""
    return scenario_download(offered_shipped().get(name) or _stored(name).scenario, query.format)


@router.get(ONE, url_name="scenario", response={200: Scenario} | errors(404))
def get_scenario(request: HttpRequest, name: str) -> HttpResponse:
    """One of the team's comes with an `ETag`."""
    shipped = offered_shipped().get(name)
    return answer(shipped) if shipped else _with_etag(_stored(name))


@router.put(ONE, url_name="scenario", response={200: Scenario} | errors(400, 403, 404, 409, 412, 413))
@requires("scenarios.change_storedscenario")
def replace_scenario(
    request: HttpRequest, name: str, body: Body[Scenario], etag: IfMatch = None
) -> HttpResponse:
    """Another `name` in the body renames it. Earlier runs keep their own copy."""
    with _changing(name, etag) as stored:
        return _with_etag(services.update_scenario(stored, body, user_of(request), stored.version))


@router.delete(ONE, url_name="scenario", response={204: None} | errors(403, 404, 409, 412))
@requires("scenarios.delete_storedscenario")
def delete_scenario(request: HttpRequest, name: str, etag: IfMatch = None) -> HttpResponse:
    """Earlier runs keep their own copy."""
    with _changing(name, etag) as stored:
        services.delete_scenario(stored, user_of(request), stored.version)
    return HttpResponse(status=204)


def _create(request: HttpRequest, key: str | None, scenario: Scenario, origin: str) -> HttpResponse:
    make = partial(services.create_scenario, scenario, user_of(request), origin)
    stored = made_once(request, key, scenario, StoredScenario, make)
    response = _with_etag(stored, 201)
    response["Location"] = reverse("api:scenario", args=[stored.name])
    return response


def _stored(name: str) -> StoredScenario:
    if stored := stored_named(name):
        return stored
    raise Refused(404, f"There is no scenario named '{name}'.", "name")


@contextmanager
def _changing(name: str, etag: str | None) -> Iterator[StoredScenario]:
    if name in offered_shipped():
        raise Refused(409, f"'{name}' is shipped with the console. Create a copy under another name.", "name")
    stored = _stored(name)
    stale = Refused(412, "Someone else has changed this scenario meanwhile. Get it again.", "If-Match")
    # A proxy that compresses marks the tag as weak.
    if etag is not None and etag.removeprefix("W/") not in ("*", _etag(stored)):
        raise stale
    try:
        yield stored
    except services.EditConflict:
        raise stale from None


def _etag(stored: StoredScenario) -> str:
    return f'"{stored.pk}-{stored.version}"'


def _with_etag(stored: StoredScenario, status: int = 200) -> HttpResponse:
    return answer(stored.scenario, status, {"ETag": _etag(stored)})
