"""The decision log and users' states, by token."""

import pytest
from django.contrib.admin.models import LogEntry

from policies.models import ActivePolicy
from policies.selectors import version_named
from tests.harness.api import Caller, refusal
from tests.harness.serving import ServeCaller, candidate, reward_body, score_body

pytestmark = pytest.mark.django_db


def test_decisions_are_listed_with_the_filters_of_their_page_and_read_whole():
    serve, api = ServeCaller("analyst"), Caller("viewer")
    sent = score_body(candidates=[candidate(channel="push")], context={"hour_of_day": 9, "commuting": True})
    first = serve.post("/policies/linucb-v1/score", sent)["decision_id"]
    serve.post("/policies/linucb-v1/reward", reward_body())
    second = serve.post("/policies/random/score", score_body(user_id="adam"))["decision_id"]

    for query, wanted in {
        "limit=1": [second, first],
        "q=ADA": [second, first],
        "user_id=ada": [first],
        "policy=random": [second],
        "reward=joined": [first],
        "simulated=true": [],
        "fallbacks=true": [],
        "note=new_level": [],
        "day=2020-01-01": [],
    }.items():
        assert [each["id"] for each in api.every_item(f"/served-decisions?{query}")] == wanted, query
    one = api.get(f"/served-decisions/{first}")
    assert (one["policy"], one["reward"], one["action"], one["weekday"]) == ("linucb-v1", 1, None, None)
    assert (one["context"], one["candidates"][0]["features"]) == ({"commuting": True}, {"channel": "push"})
    assert list(refusal(api("GET", "/served-decisions?policy=nobody"), 422)["fields"]) == ["policy"]
    refusal(api("GET", f"/served-decisions/{10**30}"), 404)


def test_a_state_has_the_weights_that_serve_and_its_reset_names_who_else_forgot():
    serve, api = ServeCaller("analyst"), Caller("maintainer")
    for policy in ("egreedy-v1", "linucb-v1"):
        ActivePolicy.objects.update(version=version_named(policy))
        serve.post("/active/score", score_body())
        serve.post("/active/reward", reward_body())
    [listed] = api.every_item("/user-states?user_id=ada&policy=linucb-v1")
    state = api.get(f"/user-states/{listed['id']}")

    assert list(state["weights"].values()) == serve.get("/active/stats/ada")["theta"] != []
    assert (state["pulls"], state["mean_reward"]) == (2, 1)
    reset = api("POST", f"/user-states/{listed['id']}/reset").json()
    assert (reset["pulls"], reset["also_reset"], any(reset["weights"].values())) == (0, ["egreedy-v1"], False)
    assert LogEntry.objects.filter(user=api.user, change_message__startswith="Reset").count() == 2
