"""A remote policy behind /serve/active, against a real service on loopback."""

from datetime import timedelta

import pytest
from django.utils import timezone

from oo_admin.errors import InvalidInput
from policies.models import ActivePolicy
from policies.remote.relay import SILENT_CALLS, ServiceFailed, relay
from policies.services import set_archived
from policies.serving.models import Decision
from policies.serving.remote_calls import FORWARDED_BY, deliver_waiting
from tests.harness.api import refusal
from tests.harness.pages import csv_rows, words
from tests.harness.policies import registered, rules_of
from tests.harness.policy_service import DROP, HANG, PolicyService, Reply
from tests.harness.serving import FEATURES, candidate, reward_body, score_body
from tests.policies.serving.support import SIMULATED, activate, remote


@pytest.fixture
def service():
    with PolicyService() as running:
        yield running


def test_score_reward_and_stats_are_forwarded_and_logged(serve, service):
    service.token = "secret"
    remote(service.url, rules_of("avoid priority 4"), token="secret")
    activate("theirs")
    tasks = [candidate("urgent", priority=4), candidate() | {"size": float("nan")}]
    answer = serve.post("/active/score", score_body(candidates=tasks, locale="fr"))
    assert (answer["tip_id"], answer["policy"], "fallback_for" in answer) == ("t1", "theirs", False)
    sent = service.calls[0]
    context, left = score_body()["context"] | {"fatigue": 0}, candidate(times_shown=0) | {"size": None}
    assert sent.body == score_body(context=context, candidates=[left], locale="fr")
    assert "X-OO-Simulated" not in sent.headers

    for _ in range(2):
        receipt = serve.post("/active/reward", reward_body(features=None), **{"Idempotency-Key": "k"})
        assert receipt["delivery"] == "delivered"
    expected = reward_body(features=FEATURES | {"times_shown": 0}, context={"fatigue": 0})
    assert [call.body for call in service.calls[1:]] == [expected]
    assert serve.get("/active/stats/ada")["pulls"] == 1
    assert len(Decision.objects.get(reward=1).candidates) == 2
    serve.post("/active/score", score_body(user_id="sim-1"), **SIMULATED)
    assert service.calls[-1].headers["X-OO-Simulated"] == "1"
    activate("linucb-v1")
    assert serve.get("/active/stats/ada")["pulls"] == 1


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (HANG, "No answer in time."),
        (Reply(body={"tip_id": "t1", "score": 1}, seconds_per_byte=0.05), "No answer in time."),
        (DROP, "Connection dropped."),
        (Reply(500), "Error status (HTTP 500)."),
        (Reply(body=b"<html>"), "Answer in the wrong shape."),
        (Reply(body={"tip_id": "other", "score": 1}), "Unknown tip."),
    ],
)
def test_the_named_fallback_answers_for_a_service_that_fails(serve, service, reply, cause):
    service.intercept = lambda call: reply
    remote(service.url, timeout_seconds=0.4)
    activate("theirs", fallback="linucb-v1")
    answer = serve.post("/active/score", score_body())
    assert (answer["policy"], answer["fallback_for"], answer["failure"]) == ("linucb-v1", "theirs", cause)
    assert serve.post("/active/reward", reward_body())["policy"] == "linucb-v1"
    assert len(service.calls) == 1


def test_stats_and_the_pages_name_the_fallback(serve, service, staff_client):
    service.intercept = lambda call: Reply(500)
    remote(service.url)
    activate("theirs", fallback=registered().name)
    serve.post("/active/score", score_body())
    stats = serve.get("/active/stats/ada")
    assert (stats["policy"], stats["fallback_for"]) == ("mine", "theirs")
    page = words(staff_client.get(Decision.objects.get().get_absolute_url()))
    assert "theirs failed, so mine picked this tip. Error status" in page
    assert "theirs" in words(staff_client.get("/serving/log/?fallbacks=on")).partition("Fallback for")[2]
    assert csv_rows(staff_client.get("/serving/log/?format=csv"))[0]["Fallback for"] == "theirs"
    assert "Answered by a fallback1" in words(staff_client.get("/policies/theirs/"))
    with pytest.raises(InvalidInput, match="service cannot"):
        set_archived(registered(), True, None)
    # As the release stored a remote active policy.
    ActivePolicy.objects.update(fallback=None)
    assert serve.post("/active/score", score_body())["policy"] == "egreedy-v1"


@pytest.mark.parametrize(
    ("reply", "hours_ago", "first", "last"),
    [
        (Reply(429), 0, "waiting", "delivered"),
        (Reply(429), 25, "waiting", "failed"),
        (Reply(500), 0, "failed", "failed"),
        (DROP, 0, "failed", "failed"),
    ],
)
def test_a_reward_is_sent_again_only_if_it_was_turned_away(serve, service, reply, hours_ago, first, last):
    remote(service.url)
    activate("theirs")
    service.intercept = lambda call: reply if call.attempt <= 2 else None
    assert serve.post("/active/reward", reward_body())["delivery"] == first
    Decision.objects.update(rewarded_at=timezone.now() - timedelta(hours=hours_ago))
    for _ in range(3):
        deliver_waiting()
    assert Decision.objects.values_list("reward", "delivery").get() == (1, last)
    assert len(service.rewards["ada"]) == (last == "delivered")
    assert len({call.headers["Idempotency-Key"] for call in service.calls}) == 1


def test_a_silent_service_gets_one_call_at_a_time_until_it_answers(db, service):
    settings = remote(service.url, timeout_seconds=0.2).spec.remote

    def call():
        with relay(settings, "stats") as client:
            client.stats("ada", retry=False)

    service.intercept = lambda call: HANG
    for _ in range(SILENT_CALLS):
        with pytest.raises(ServiceFailed, match="No answer"):
            call()
    service.intercept = None
    with relay(settings, "stats") as probe:
        with pytest.raises(ServiceFailed, match="Not sent"):
            call()
        probe.stats("ada", retry=False)
    with relay(settings, "stats"):
        call()
    opened = service.connections
    call(), call()
    assert service.connections == opened


def test_a_forwarded_request_goes_no_further_and_cannot_come_back(serve, service):
    serve.post("/active/score", score_body(), **{FORWARDED_BY: "another"})
    remote(service.url)
    activate("theirs")
    refusal(serve("POST", "/active/score", score_body(), **{FORWARDED_BY: "another"}), 508)
    serve.post("/active/score", score_body())
    activate("linucb-v1")
    come_back = {FORWARDED_BY: service.calls[0].headers[FORWARDED_BY]}
    refusal(serve("POST", "/active/reward", reward_body(), **come_back), 508)
