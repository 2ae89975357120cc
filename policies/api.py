"""The API's routes for the registry. Whoever mounts them attaches authentication."""

from datetime import datetime
from typing import Any, Self

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from ninja import Body, Query, Router
from pydantic import BaseModel, Field

from oo_admin.api.conventions import NextPage, Refused, answer, errors
from oo_admin.api.keys import IdempotencyKey, made_once
from oo_admin.api.refusals import conflicts
from oo_admin.api.search import SearchQuery
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from policies.algorithms.catalog import RemoteSettings
from policies.algorithms.feature_list import Feature
from policies.algorithms.policy_file import policy_document, why_not_exportable
from policies.models import PolicyVersion
from policies.requests import PolicyRequest, VersionRequest
from policies.selectors import free_name, version_named, why_no_new_version
from policies.services import new_version, register, set_archived
from policies.tables import PolicyFilters

router = Router(tags=["Policies"])


class PolicyService(BaseModel):
    url: str
    suffix: str
    concurrency: int
    timeout_seconds: float
    has_credential: bool = Field(description="The credential itself is never given.")

    @classmethod
    def of(cls, settings: RemoteSettings) -> Self:
        shown = settings.model_dump(exclude={"credential_id"})
        return cls(**shown, has_credential=settings.credential_id is not None)


class Policy(BaseModel):
    name: str
    algorithm: str
    parameters: dict[str, float]
    feature_set: str | None
    terms: list[str] = Field(description="Empty if it has a feature set, or learns nothing.")
    features: dict[str, Feature] = Field(description="Those that it reads, besides the default five.")
    playbook: list[str]
    description: str
    service: PolicyService | None = Field(description="Where a remote policy runs.")
    parent: str | None
    family: str = Field(description="The name of its first version.")
    version: int
    active: bool
    archived: bool
    created_by: str | None
    created_at: datetime
    url: str = Field(description="The policy's page.")

    @classmethod
    def of(cls, version: PolicyVersion, request: HttpRequest) -> Self:
        spec = version.spec
        return cls(
            name=version.name,
            algorithm=spec.algorithm,
            parameters=spec.parameters,
            feature_set=spec.feature_set,
            terms=list(spec.terms),
            features=spec.features,
            playbook=list(spec.lines),
            description=spec.description,
            service=PolicyService.of(spec.remote) if spec.remote else None,
            parent=version.parent.name if version.parent else None,
            family=version.family,
            version=version.version,
            active=hasattr(version, "activation"),
            archived=version.archived,
            created_by=version.created_by.username if version.created_by else None,
            created_at=version.created_at,
            url=request.build_absolute_uri(version.get_absolute_url()),
        )


class PolicyQuery(SearchQuery):
    archived: bool = Field(default=False, description="True lists the archived ones too.")


class PolicyPage(BaseModel):
    items: list[Policy]
    count: int = Field(description="Over all pages.")
    next: NextPage


@router.get("/policies", url_name="policies", response={200: PolicyPage} | errors())
def list_policies(request: HttpRequest, query: Query[PolicyQuery]) -> HttpResponse:
    """Oldest first, so the built-in ones lead."""
    versions = PolicyVersion.objects.select_related("created_by", "activation", "parent").order_by("pk")
    versions = PolicyFilters(query.model_dump(include={"q", "archived"}), versions).qs
    count = versions.count()
    items = [Policy.of(version, request) for version in versions[query.rows]]
    return answer(PolicyPage(items=items, count=count, next=query.next_page(request, count)))


@router.post("/policies", url_name="policies", response={201: Policy} | errors(400, 403, 409, 413))
@requires("policies.add_policyversion")
def create_policy(
    request: HttpRequest, body: Body[PolicyRequest], key: IdempotencyKey = None
) -> HttpResponse:
    """Register a policy. A name always means the same settings, so one that is taken is refused."""
    user = user_of(request)
    return created(request, made_once(request, key, body, PolicyVersion, lambda: register(body.spec(), user)))


@router.get("/policies/{name}", url_name="policy", response={200: Policy} | errors(404))
def get_policy(request: HttpRequest, name: str) -> HttpResponse:
    """An archived one too."""
    return answer(Policy.of(policy_named(name), request))


@router.post(
    "/policies/{name}/versions",
    url_name="policy_versions",
    response={201: Policy} | errors(400, 403, 404, 409, 413),
)
@requires("policies.add_policyversion")
def create_policy_version(
    request: HttpRequest, name: str, body: Body[VersionRequest], key: IdempotencyKey = None
) -> HttpResponse:
    """Register a new version in the policy's family."""
    parent = policy_named(name)
    if parent.spec.remote:
        raise Refused(409, f"{name} is a remote policy. Send this to /remote-policies/{name}/versions.")
    if problem := why_no_new_version(parent.spec):
        raise Refused(409, problem)

    def make() -> PolicyVersion:
        return new_version(parent, body.spec(parent.spec, free_name(name)), user_of(request))

    return created(request, made_once(request, key, body, PolicyVersion, make))


@router.post(
    "/policies/{name}/archive", url_name="archive_policy", response={200: Policy} | errors(403, 404, 409)
)
@requires("policies.change_policyversion")
def archive_policy(request: HttpRequest, name: str) -> HttpResponse:
    """Take it out of what new work may use. One that is built in, or that serves users, gives a 409."""
    return _set_archived(request, name, True)


@router.post(
    "/policies/{name}/unarchive", url_name="unarchive_policy", response={200: Policy} | errors(403, 404)
)
@requires("policies.change_policyversion")
def unarchive_policy(request: HttpRequest, name: str) -> HttpResponse:
    """Doing so twice is no error."""
    return _set_archived(request, name, False)


@router.get(
    "/policies/{name}/export", url_name="export_policy", response={200: dict[str, Any]} | errors(404, 409)
)
def export_policy(request: HttpRequest, name: str) -> HttpResponse:
    """The file that `simulations.compare` plays. A policy that no file can hold gives a 409."""
    spec = policy_named(name).spec
    if problem := why_not_exportable(spec):
        raise Refused(409, problem)
    return JsonResponse(policy_document(spec))


def policy_named(name: str) -> PolicyVersion:
    if version := version_named(name):
        return version
    raise Refused(404, f"There is no policy named '{name}'.", "name")


def created(request: HttpRequest, version: PolicyVersion) -> HttpResponse:
    return answer(Policy.of(version, request), 201, {"Location": reverse("api:policy", args=[version.name])})


def _set_archived(request: HttpRequest, name: str, archived: bool) -> HttpResponse:
    version = policy_named(name)
    with conflicts():
        set_archived(version, archived, user_of(request))
    return answer(Policy.of(version, request))
