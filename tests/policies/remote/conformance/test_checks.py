from random import Random

import pytest
from django.urls import reverse

from oo_admin.jobs.execution import execute
from oo_admin.jobs.queue import claim
from policies.algorithms.catalog import REMOTE, PolicySpec
from policies.remote.conformance import work
from policies.remote.conformance.models import ConformanceCheck
from policies.remote.conformance.selectors import sharing_state
from policies.remote.service import read_service
from policies.services import register
from simulations.promotion.services import promote
from tests.harness.pages import words
from tests.harness.policy_service import PolicyService
from tests.harness.runs import finished_run

pytestmark = pytest.mark.django_db

WARNING = "The intervals assume too much"


@pytest.fixture(autouse=True)
def seeded_coins(monkeypatch):
    coins = Random(0)
    monkeypatch.setattr(work, "Random", lambda: coins)


@pytest.fixture
def service():
    with PolicyService(token="very-secret") as running:
        yield running


@pytest.fixture
def version(service):
    settings = read_service(service.url, service.token).store()
    return register(PolicySpec(name="theirs", algorithm=REMOTE, remote=settings), None)


def check(client, version):
    """Clicks twice, does the job, and returns the words on the policy's page."""
    for _ in range(2):
        client.post(reverse("conformance:start", args=[version.name]))
    job = ConformanceCheck.objects.get(findings__isnull=True).job
    while lease := claim(job.pk):
        execute(lease)
    return words(client.get(version.get_absolute_url()))


def test_a_shared_state_is_warned_of_until_a_check_shows_otherwise(staff_client, service, version):
    run = finished_run(policies=["egreedy-v1", "theirs@copy"], n_users=2, n_rounds=2)
    assert WARNING not in words(staff_client.get(run.get_absolute_url()))

    service.shared_state = True
    page = check(staff_client, version)
    assert WARNING in page
    assert "very-secret" not in page
    assert WARNING in words(staff_client.get(run.get_absolute_url()))

    service.refuses_rewards = True
    page = check(staff_client, version)
    assert "No rewards today." in page
    assert WARNING in page

    service.shared_state = service.refuses_rewards = False
    check(staff_client, version)
    assert sharing_state(run.config.policies) == []


def test_a_check_that_pauses_after_every_trial_loses_nothing(staff_client, version, monkeypatch):
    monkeypatch.setattr(work, "TURN_SECONDS", 0)
    page = check(staff_client, version)

    assert "Checked 576 answers to score and 256 to reward." in page
    assert "32 of 32 users got the tip they liked" in page


def test_the_policy_s_page_tests_the_connection_with_the_stored_token(staff_client, version):
    answer = staff_client.post(reverse("conformance:connection", args=[version.name]))
    assert words(answer).startswith("Passed")
    assert staff_client.post(reverse("conformance:connection", args=["random"])).status_code == 404


def test_an_active_remote_policy_is_shown_with_its_fallback(staff_client, admin_user, service, version):
    run = finished_run(policies=["egreedy-v1", "theirs"], n_users=2, n_rounds=2)
    record = promote(run, "theirs", admin_user, replacing="egreedy-v1", reason="It is live already.")

    assert "egreedy-v1 answers in its place" in words(staff_client.get("/"))
    document = staff_client.get(reverse("promotion:download", args=[record.pk])).text
    assert service.url.removeprefix("http://") in document
    assert service.token not in document
