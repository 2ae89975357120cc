"""The API's routes for the registry. Whoever mounts them attaches authentication."""

from datetime import datetime
from typing import Self

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from ninja import Body, Query, Router
from pydantic import BaseModel, Field

from oo_admin.api.conventions import NextPage, Paging, Refused, answer, errors
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from policies.algorithms.feature_list import Feature
from policies.models import PolicyVersion
from policies.requests import PolicyRequest
from policies.selectors import version_named
from policies.services import register

router = Router(tags=["Policies"])


class Policy(BaseModel):
    name: str
    algorithm: str
    parameters: dict[str, float]
    feature_set: str | None
    terms: list[str] = Field(description="Empty if it has a feature set, or learns nothing.")
    features: dict[str, Feature] = Field(description="Those that it reads, besides the default five.")
    playbook: list[str]
    description: str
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
            family=version.family,
            version=version.version,
            active=hasattr(version, "activation"),
            archived=version.archived,
            created_by=version.created_by.username if version.created_by else None,
            created_at=version.created_at,
            url=request.build_absolute_uri(version.get_absolute_url()),
        )


class PolicyQuery(Paging):
    archived: bool = Field(default=False, description="True lists the archived ones too.")


class PolicyPage(BaseModel):
    items: list[Policy]
    count: int = Field(description="Over all pages.")
    next: NextPage


@router.get("/policies", url_name="policies", response={200: PolicyPage} | errors())
def list_policies(request: HttpRequest, query: Query[PolicyQuery]) -> HttpResponse:
    """Oldest first, so the built-in ones lead."""
    versions = PolicyVersion.objects.select_related("created_by", "activation").order_by("pk")
    if not query.archived:
        versions = versions.filter(archived=False)
    count = versions.count()
    items = [Policy.of(version, request) for version in versions[query.rows]]
    return answer(PolicyPage(items=items, count=count, next=query.next_page(request, count)))


@router.post("/policies", url_name="policies", response={201: Policy} | errors(400, 403, 413))
@requires("policies.add_policyversion")
def create_policy(request: HttpRequest, body: Body[PolicyRequest]) -> HttpResponse:
    """Register a policy. A name always means the same settings, so one that is taken is refused."""
    version = register(body.spec(), user_of(request))
    return answer(Policy.of(version, request), 201, {"Location": reverse("api:policy", args=[version.name])})


@router.get("/policies/{name}", url_name="policy", response={200: Policy} | errors(404))
def get_policy(request: HttpRequest, name: str) -> HttpResponse:
    """An archived one too."""
    if version := version_named(name):
        return answer(Policy.of(version, request))
    raise Refused(404, f"There is no policy named '{name}'.", "name")
