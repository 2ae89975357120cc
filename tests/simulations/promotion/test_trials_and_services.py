"""Promotions that meet a trial or a remote policy, mostly through the API."""

import pytest
from django.urls import reverse

from oo_admin.jobs.execution import execute_here
from policies.models import ActivePolicy
from policies.selectors import active_version, version_named
from policies.serving.models import Trial
from simulations.promotion.models import Promotion
from simulations.promotion.proposals import propose
from simulations.runs.ml_url import send_to_service
from simulations.runs.requests import freeze
from simulations.runs.services import start_run
from simulations.trials import selectors as trials
from simulations.trials.services import start_trial, stop_trial
from tests.harness.api import Caller, refusal
from tests.harness.pages import words
from tests.harness.policy_service import PolicyService

pytestmark = pytest.mark.django_db

RANDOM = {"policy": "random", "reason": "To collect data."}


@pytest.fixture
def api():
    return Caller("maintainer")


def trial_of(name, user, **options):
    return start_trial(version_named(name), user, share=0.5, reward_wait_seconds=1, reason="Try.", **options)


def conclude(trial, gain):
    """Store the sums of 400 users an arm, of whom the challenger's earn `gain` more a tip."""
    tally = trials.tally_of(trial)
    sums = tally.sums
    for in_challenger_arm in (False, True):
        group = sums.cohorts[0].group(in_challenger_arm)
        arm = sums.arm(in_challenger_arm)
        group.entered = arm.served = arm.counted = arm.answered = 400
        for user in range(400):
            group.add_user(1, 1, user % 2 + gain * in_challenger_arm)
    tally.stored_sums = sums.model_dump(mode="json")
    tally.save()


@pytest.mark.parametrize("practice", [False, True])
def test_a_real_trials_win_needs_no_reason_and_its_record_is_frozen(staff_client, api, practice):
    trial = trial_of("linucb-v1", api.user, practice=practice)
    conclude(trial, 0.4)
    page = words(staff_client.get(reverse("promotion:from_trial", args=[trial.pk])))
    assert "Promoting ends the running trial of linucb-v1" in page
    body = {"policy": "linucb-v1", "trial_id": trial.pk}
    if practice:
        assert "practice trial" in refusal(api("POST", "/promotions", body), 422)["fields"]["reason"]
        body["reason"] = "Only a demonstration."

    record = api("POST", "/promotions", body).json()
    conclude(trial, -0.4)
    assert (Trial.objects.get().status, record["ended_trial_id"]) == ("promoted", trial.pk)
    assert "better than egreedy-v1 by 0.400" in words(staff_client.get(record["url"]))
    assert "| better | +0.400 |" in staff_client.get(reverse("promotion:download", args=[record["id"]])).text


def test_a_rollback_ends_the_trial_whose_win_then_counts_against_its_control(staff_client, api):
    api("POST", "/promotions", RANDOM)
    conclude(trial_of("egreedy-v1", api.user), 0.4)
    assert "This ends the running trial of egreedy-v1" in words(staff_client.get("/promotions/"))

    assert api("POST", "/promotions/rollback", {}).json()["ended_trial_id"] == Trial.objects.get().pk
    assert Trial.objects.get().status != "running"
    (finding,) = propose(None, "random").evidence.contrary
    assert (finding.kind, finding.simulated, finding.difference) == ("trial", False, pytest.approx(-0.4))


@pytest.mark.parametrize("by_itself", [False, True])
def test_a_trial_that_stopped_by_itself_speaks_against_its_challenger(api, by_itself):
    stop_trial(trial_of("linucb-v1", api.user), None if by_itself else api.user, "It kept failing.")
    evidence = propose(None, "linucb-v1").evidence
    assert [each.contrary for each in evidence.others] == [by_itself]
    assert ("1 other result speaks against linucb-v1." in evidence.shortfalls) == by_itself


def test_what_a_service_answered_for_is_promoted_as_that_service_with_a_fallback(staff_client, api):
    with PolicyService() as service:
        config = freeze({"policies": ["random", "linucb-v1"], "n_rounds": 2})
        run = start_run(send_to_service(config, service.url), here=True)
        execute_here(run.job)
    page = staff_client.get(reverse("promotion:promote", args=[run.pk]), {"policy": "linucb-v1"})
    assert "cannot learn from the rewards" in words(page)
    assert "<option selected>egreedy-v1</option>" in page.text
    body = {"policy": "linucb-v1", "run_id": str(run.pk), "reason": "It is ready."}
    for fallback in ("oracle", "nobody"):
        assert "fallback" in refusal(api("POST", "/promotions", body | {"fallback": fallback}), 422)["fields"]
    assert version_named("linucb-v1-remote") is None

    assert api("POST", "/promotions", body | {"fallback": "priority-first"}).status_code == 201
    assert active_version().spec.remote.url == service.url
    for asked, fallback in [({}, "priority-first"), ({"fallback": "linucb-v2"}, "linucb-v2")]:
        api("POST", "/promotions", RANDOM)
        assert api("POST", "/promotions/rollback", asked).json()["fallback"] == fallback
        assert ActivePolicy.objects.get().fallback.name == fallback


def test_a_repeated_key_changes_the_policy_once(api):
    def send(path, body, key):
        return api("POST", path, body, **{"Idempotency-Key": key})

    api("POST", "/promotions", RANDOM | {"policy": "linucb-v1"})
    assert send("/promotions", RANDOM, "a").json() == send("/promotions", RANDOM, "a").json()
    assert send("/promotions/rollback", {}, "b").json() == send("/promotions/rollback", {}, "b").json()
    refusal(send("/promotions", RANDOM | {"reason": "Another."}, "a"), 409)
    refusal(send("/promotions/rollback", {}, "a"), 409)
    refusal(send("/promotions", RANDOM, "b"), 409)
    policies = [each["policy"] for each in api.every_item("/promotions?limit=2")]
    assert policies == ["linucb-v1", "random", "linucb-v1"]


def test_a_bad_request_names_its_field_and_changes_nothing(api):
    trial = trial_of("linucb-v1", api.user)
    for field, value in [
        *(("policy", each) for each in ("oracle", "egreedy-v1", "nobody", "a\x00", 1)),
        *(("reason", each) for each in (" ", "a\x00", "x" * 4001)),
        *(("run_id", each) for each in ("7", "00000000-0000-0000-0000-000000000000")),
        *(("trial_id", each) for each in (trial.pk + 1, 10**30, True)),
        ("fallback", "linucb-v1"),
        ("run", None),
    ]:
        assert list(refusal(api("POST", "/promotions", RANDOM | {field: value}), 422)["fields"]) == [field]
    assert "linucb-v1" in refusal(api("POST", "/promotions", RANDOM | {"trial_id": trial.pk}), 422)["detail"]
    refusal(api("POST", "/promotions", RANDOM | {"replacing": "linucb-v2"}), 409)
    refusal(api("POST", "/promotions/rollback", {}), 409)
    refusal(api("GET", f"/promotions/{10**30}"), 404)
    assert (Promotion.objects.count(), Trial.objects.get().status) == (0, "running")
