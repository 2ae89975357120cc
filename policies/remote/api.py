"""The API's routes for remote policies. No answer holds a credential."""

from django.http import HttpRequest, HttpResponse
from ninja import Body, Router

from oo_admin.api.conventions import Refused, answer, errors
from oo_admin.api.keys import IdempotencyKey, made_once
from oo_admin.errors import InvalidInput
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from policies.algorithms.catalog import RemoteSettings
from policies.api import Policy, created, policy_named
from policies.models import PolicyVersion
from policies.remote.api_bodies import NewCredential, NewRemotePolicy, NewRemoteVersion, ServiceAddress
from policies.remote.conformance.api import ServiceFinding
from policies.remote.conformance.probes import try_connection
from policies.remote.conformance.services import try_stored_connection
from policies.remote.credentials import enter_again, read_credential, unreadable_credential
from policies.remote.service import CredentialGone
from policies.remote.services import register_remote
from policies.requests import rules_from
from policies.selectors import free_name

router = Router(tags=["Remote policies"])

ONE = "/remote-policies/{name}"


@router.post(
    "/remote-policies", url_name="remote_policies", response={201: Policy} | errors(400, 403, 409, 413)
)
@requires("policies.add_policyversion")
def create_remote_policy(
    request: HttpRequest, body: Body[NewRemotePolicy], key: IdempotencyKey = None
) -> HttpResponse:
    """Register a service as a policy, without calling it. It is then read and archived like any other."""

    def make() -> PolicyVersion:
        return register_remote(
            body.service(),
            None,
            user_of(request),
            name=body.name,
            description=body.description,
            playbook=rules_from(body.playbook),
        )

    return created(request, made_once(request, key, body, PolicyVersion, make))


@router.post(
    "/remote-policies/test", url_name="test_service", response={200: ServiceFinding} | errors(400, 403, 413)
)
@requires("policies.add_policyversion")
def test_service(request: HttpRequest, body: Body[ServiceAddress]) -> HttpResponse:
    """Ask a service that is not registered for one score. Nothing is stored, and it is taught nothing."""
    return answer(try_connection(body.service()))


@router.post(
    f"{ONE}/versions", url_name="remote_versions", response={201: Policy} | errors(400, 403, 404, 409, 413)
)
@requires("policies.add_policyversion")
def create_remote_version(
    request: HttpRequest, name: str, body: Body[NewRemoteVersion], key: IdempotencyKey = None
) -> HttpResponse:
    """Register a new version in the policy's family."""
    parent, earlier = _remote(name)

    def make() -> PolicyVersion:
        try:
            service = body.service(earlier)
        except CredentialGone as error:
            raise InvalidInput({"token": str(error)}) from None
        return register_remote(
            service,
            parent,
            user_of(request),
            name=free_name(name) if body.name is None else body.name,
            description=parent.spec.description if body.description is None else body.description,
            playbook=parent.spec.playbook if body.playbook is None else rules_from(body.playbook),
        )

    return created(request, made_once(request, key, body, PolicyVersion, make))


@router.post(f"{ONE}/test", url_name="test_remote_policy", response={200: ServiceFinding} | errors(403, 404))
@requires("conformance.add_conformancecheck")
def test_remote_policy(request: HttpRequest, name: str) -> HttpResponse:
    """Ask its service for one score. `grade` says whether that worked."""
    _, settings = _remote(name)
    return answer(try_stored_connection(settings))


@router.put(
    f"{ONE}/credential", url_name="remote_credential", response={204: None} | errors(400, 403, 404, 409, 413)
)
@requires("policies.change_policyversion")
def enter_credential(request: HttpRequest, name: str, body: Body[NewCredential]) -> HttpResponse:
    """Only for a credential whose encryption key was lost. Another credential makes a new version."""
    version, settings = _remote(name)
    if not (lost := unreadable_credential(version)):
        raise Refused(409, f"{version.name} has no credential that needs to be entered again.")
    enter_again(version, lost, read_credential(settings.url, **dict(body)), user_of(request))
    return HttpResponse(status=204)


def _remote(name: str) -> tuple[PolicyVersion, RemoteSettings]:
    version = policy_named(name)
    if version.spec.remote is None:
        raise Refused(404, f"{name} is not a remote policy.", "name")
    return version, version.spec.remote
