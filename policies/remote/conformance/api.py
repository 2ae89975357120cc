"""The API's routes for conformance checks."""

from typing import Self

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from ninja import Body, Query, Router
from pydantic import Field

from oo_admin.api.bodies import StrictBody
from oo_admin.api.conventions import Page, answer, errors
from oo_admin.api.jobs import JobQuery, JobState, add_job_routes, job_fields
from oo_admin.api.keys import IdempotencyKey, keyed
from oo_admin.api.removal import add_delete_route
from oo_admin.errors import InvalidInput
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from policies.remote.conformance.models import ConformanceCheck
from policies.remote.conformance.report import Finding, Report
from policies.remote.conformance.services import delete_check, start_check
from policies.selectors import version_named

router = Router(tags=["Remote policies"])

ALL, NOUN = "/conformance-checks", "conformance check"


# The OpenAPI document knows a schema by its class's name, and a promotion has a `Finding` too.
class ServiceFinding(Finding):
    pass


class NewCheck(StrictBody):
    policy: str = Field(description="A remote policy's name.")


class CheckState(JobState):
    policy: str
    address: str = Field(description="Where the service scores. What is found holds for every policy there.")
    findings: dict[str, ServiceFinding] | None = Field(
        description=f"Once it is done: {', '.join(f'`{part}`' for part in Report.model_fields)}."
    )

    @classmethod
    def of(cls, check: ConformanceCheck, request: HttpRequest) -> Self:
        return cls(
            **job_fields(check.job, request, check.get_absolute_url()),
            policy=check.version.name,
            address=check.address,
            findings=check.findings,
        )


class CheckQuery(JobQuery):
    policy: str | None = None


def _checks() -> QuerySet[ConformanceCheck]:
    return ConformanceCheck.objects.select_related("job__created_by", "version").order_by(
        "-job__created_at", "-pk"
    )


@router.post(ALL, url_name="conformance_checks", response={201: CheckState} | errors(400, 403, 409, 413))
@requires("conformance.add_conformancecheck")
def create_conformance_check(
    request: HttpRequest, body: Body[NewCheck], key: IdempotencyKey = None
) -> HttpResponse:
    """It teaches throwaway users for up to a minute. While the policy has one under way, you get that."""
    version = version_named(body.policy)
    if version is None or version.spec.remote is None:
        raise InvalidInput({"policy": f"There is no remote policy named '{body.policy}'."})
    with keyed(request, key, body) as once:
        check = start_check(version, user_of(request), once)
    location = {"Location": reverse("api:conformance_check", args=[check.pk])}
    return answer(CheckState.of(check, request), 201, location)


@router.get(ALL, url_name="conformance_checks", response={200: Page[CheckState]} | errors())
def list_conformance_checks(request: HttpRequest, query: Query[CheckQuery]) -> HttpResponse:
    """Newest first."""
    checks = query.matching(_checks())
    if query.policy is not None:
        checks = checks.filter(version__name=query.policy)
    return query.page(request, checks, CheckState.of)


add_job_routes(router, ALL, NOUN, _checks, CheckState, CheckState.of)
add_delete_route(router, ALL, NOUN, ConformanceCheck, delete_check)
