import pytest
from django.contrib.admin.models import LogEntry
from django.urls import reverse
from pydantic_core import to_json

from oo_admin.encryption.keys import Unreadable
from oo_admin.jobs import transitions
from oo_admin.jobs.execution import execute_here
from oo_admin.jobs.models import Status
from policies.remote.api_bodies import ServiceAddress
from policies.remote.conformance.models import ConformanceCheck
from policies.remote.conformance.report import Report
from policies.remote.conformance.services import start_check
from policies.remote.models import Credential
from policies.selectors import version_named
from tests.harness.api import Caller, changed, made, refusal
from tests.harness.pages import words
from tests.harness.policy_service import PolicyService, Reply

pytestmark = pytest.mark.django_db

SECRET = "very-secret"


@pytest.fixture
def maintainer():
    return Caller("maintainer")


@pytest.fixture
def service():
    with PolicyService(token=SECRET) as running:
        yield running


@pytest.fixture
def theirs(maintainer, service):
    return made(maintainer, "/remote-policies", {"name": "theirs", "url": service.url, "token": SECRET})


def grade(caller, name):
    return changed(caller, "POST", f"/remote-policies/{name}/test")["grade"]


def test_a_credential_is_used_and_never_given_back(maintainer, service, theirs):
    with_password = {"url": service.url.replace("://", f"://me:{SECRET}@")}
    assert changed(maintainer, "POST", "/remote-policies/test", with_password)["grade"] == "passed"
    basic = made(maintainer, "/remote-policies", with_password | {"name": "basic"})
    assert (basic["service"]["url"], basic["service"]["has_credential"]) == (service.url, True)
    assert grade(maintainer, "theirs") == grade(maintainer, "basic") == "passed"

    service.intercept = lambda call: Reply(status=400, body={"echo": SECRET})
    check = made(maintainer, "/conformance-checks", {"policy": "theirs"})
    execute_here(ConformanceCheck.objects.get().job)
    check = maintainer.get(f"/conformance-checks/{check['id']}")
    assert "echo" in check["findings"]["shape"]["exchange"]["response"]
    answers = [
        check,
        maintainer.get("/policies"),
        maintainer.get("/audit-entries"),
        changed(maintainer, "POST", "/remote-policies/theirs/test"),
        refusal(maintainer("POST", "/remote-policies", with_password | {"name": "x", "token": SECRET}), 422),
    ]
    assert SECRET not in str(answers)


def test_what_an_idempotency_key_remembers_cannot_be_guessed_from(settings):
    def remembered(token):
        return to_json(ServiceAddress(url="http://localhost", token=token))

    first = remembered(SECRET)
    assert remembered(SECRET) == first != remembered("another")
    settings.SECRET_KEY = "another key"
    assert remembered(SECRET) != first


def test_a_version_keeps_the_credential_only_for_the_same_origin(maintainer, theirs):
    def version(**body):
        return made(maintainer, "/remote-policies/theirs/versions", body)["service"]

    assert version(timeout_seconds=2) == theirs["service"] | {"timeout_seconds": 2}
    assert grade(maintainer, "theirs-v2") == "passed"
    assert not version(forget_token=True)["has_credential"]
    with PolicyService() as other:
        assert not version(url=other.url)["has_credential"]
    refusal(maintainer("POST", "/policies/theirs/versions", {}), 409)
    refusal(maintainer("POST", "/remote-policies/random/versions", {}), 404)


@pytest.mark.parametrize(
    "change", [{"name": "random"}, {"url": "nowhere"}, {"playbook": ["be nice"]}, {"concurrency": 0}]
)
def test_a_refused_policy_leaves_no_credential(maintainer, service, change):
    body = {"name": "theirs", "url": service.url, "token": SECRET} | change
    assert refusal(maintainer("POST", "/remote-policies", body), 422)["fields"].keys() == change.keys()
    assert not Credential.objects.exists()


def test_only_a_lost_credential_is_entered_again(maintainer, service, theirs):
    path = "/remote-policies/theirs/credential"
    refusal(maintainer("PUT", path, {"token": "other"}), 409)
    Credential.objects.update(authorization=Unreadable("no key opens this"))
    assert grade(maintainer, "theirs") == "failed"
    assert "token" in refusal(maintainer("POST", "/remote-policies/theirs/versions", {}), 422)["fields"]
    refusal(maintainer("PUT", path, {"token": SECRET, "user": "me"}), 422)

    service.token = f" {SECRET} "
    assert maintainer("PUT", path, {"user": "me", "password": service.token}).status_code == 204
    assert grade(maintainer, "theirs") == "passed"


def checked_as(grade, part="learns"):
    check = start_check(version_named("theirs"), None)
    check.findings = {each: {"grade": "passed", "text": ""} for each in Report.model_fields}
    check.findings[part]["grade"] = grade
    check.save()
    transitions.end(check.job, Status.DONE)
    return check


def test_deleting_a_check_neither_lifts_a_caveat_nor_brings_one_back(maintainer, staff_client, theirs):
    def delete(check):
        return maintainer("DELETE", f"/conformance-checks/{check.pk}")

    first, second = checked_as("failed"), checked_as("failed")
    assert delete(first).status_code == 204
    assert "found a fault" in refusal(delete(second), 409)["detail"]
    passed = checked_as("passed")
    assert "cleared a fault" in refusal(delete(passed), 409)["detail"]
    assert maintainer.get("/conformance-checks?policy=theirs")["count"] == 2
    assert maintainer.get("/conformance-checks?policy=random")["count"] == 0

    page = staff_client.post(reverse("conformance:delete", args=[second.pk]), follow=True)
    assert "5 passed." in words(page)
    assert "1 failed" not in words(page)
    assert LogEntry.objects.latest("pk").change_message == "4 passed, 1 failed."
    assert delete(passed).status_code == 204
    assert delete(checked_as("failed", "speed")).status_code == 204


def test_only_a_remote_policy_is_checked(maintainer):
    assert "policy" in refusal(maintainer("POST", "/conformance-checks", {"policy": "random"}), 422)["fields"]
