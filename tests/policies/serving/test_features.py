import pytest

from policies.models import ActivePolicy
from policies.requests import PolicyRequest
from policies.services import register
from policies.serving import logged
from policies.serving.models import Decision
from tests.harness.api import refusal
from tests.harness.declared_worlds import FEATURES
from tests.harness.pages import words
from tests.harness.serving import reward_body, score_body
from tests.harness.trials import started

TERMS = ("effort", "commuting*effort", "channel=call")
SCORE = "/policies/mine/score"


@pytest.fixture(autouse=True)
def mine(db):
    return register(
        PolicyRequest(name="mine", algorithm="linucb", terms=TERMS, features=FEATURES).spec(), None
    )


def body(commuting=True, **task):
    candidates = [{"id": "t1", "features": {"effort": 10, "channel": "call"} | task}]
    return {"user_id": "ada", "context": {"commuting": commuting}, "candidates": candidates}


def theta(serve, user="ada"):
    return serve.get(f"/policies/mine/stats/{user}")["theta"]


def test_a_request_needs_only_what_its_policy_reads(serve):
    register(PolicyRequest(name="few", algorithm="linucb", terms=["effort"], features=FEATURES).spec(), None)
    bare = {"user_id": "ada", "candidates": [{"id": "t1", "features": {"effort": 5}}]}
    assert serve.post("/policies/few/score", bare)["tip_id"] == "t1"
    assert "context.hour_of_day" in refusal(serve("POST", "/policies/linucb-v1/score", bare), 422)["fields"]


@pytest.mark.parametrize(
    ("sent", "field", "cause"),
    [
        (body(commuting=None), "context.commuting", "Required"),
        (body(commuting=1), "context.commuting", "true or false"),
        (body(effort=None), "candidates.0.features.effort", "Required"),
        (body(effort="10"), "candidates.0.features.effort", "number"),
        (body(effort=True), "candidates.0.features.effort", "number"),
        (body(effort=10**400), "candidates.0.features.effort", "number"),
        (body(channel=3), "candidates.0.features.channel", "level"),
        (body(channel="a\0"), "candidates.0.features.channel", "level"),
    ],
)
def test_a_missing_or_mistyped_feature_is_named(serve, sent, field, cause):
    assert cause in refusal(serve("POST", SCORE, sent), 422)["fields"][field]
    assert not Decision.objects.exists()


def test_a_reward_takes_what_it_leaves_out_from_its_decision(serve):
    serve.post(SCORE, body())
    serve.post("/policies/mine/reward", {"user_id": "ada", "tip_id": "t1", "reward": 1})
    whole = {"context": {"commuting": True}, "features": {"effort": 10, "channel": "call"}}
    serve.post("/policies/mine/reward", {"user_id": "bo", "tip_id": "t1", "reward": 1, **whole})
    assert theta(serve) == theta(serve, "bo")
    assert all(theta(serve))
    alone = serve(
        "POST", "/policies/mine/reward", {"user_id": "cy", "tip_id": "t1", "reward": 1, "features": {}}
    )
    assert "features.effort" in refusal(alone, 422)["fields"]


def test_numbers_out_of_range_and_new_levels_are_served_and_counted(serve, staff_client, mine):
    def score(**task):
        return serve.post(SCORE, body(**task))["score"]

    assert score(effort=500) == score(effort=90) != score(effort=80)
    assert score(channel="<b>fax</b>") == score(channel="desk") != score(channel="call")
    card = words(staff_client.get(mine.get_absolute_url()))
    assert "Number out of range: effort1" in card
    assert "New level: channel1" in card
    (row,) = staff_client.get("/serving/log/?note=new_level").context["table"].data
    shown = staff_client.get(row.get_absolute_url())
    assert "&lt;b&gt;fax" in shown.text
    assert "commutingyes" in words(shown)
    assert "Priority" not in words(shown)


def test_undeclared_scalars_are_logged_up_to_the_limit(serve):
    many = {f"n{number:02}": number for number in range(logged.MAX_UNDECLARED + 1)}
    sent = score_body()
    sent["context"] |= {"battery": 0.4, "place": {"city": "Oslo"}}
    sent["candidates"][0]["features"] |= many
    serve.post("/active/score", sent)
    decision = Decision.objects.get()
    assert decision.context == {"battery": 0.4}
    assert list(decision.candidates[0]["features"]) == sorted(many)[:-1]
    assert decision.notes == {"not_logged": []}


def test_a_signal_that_was_only_logged_teaches_the_policy_that_later_reads_it(serve, mine):
    signal = score_body()
    signal["context"]["commuting"] = True
    signal["candidates"][0]["features"] |= {"effort": 10, "channel": "call"}
    for sent in score_body(), signal:
        serve.post("/active/score", sent)
        serve.post("/active/reward", reward_body())
    ActivePolicy.objects.update(version=mine)
    stats = serve.get("/active/stats/ada")
    assert (stats["pulls"], stats["skipped"]) == (1, 1)
    assert all(stats["theta"])


def test_what_a_challenger_cannot_read_is_outside_its_trial_in_both_arms(serve):
    started("mine", share=0.5)
    for user in range(20):
        assert serve.post("/active/score", score_body(user_id=str(user)))["policy"] == "egreedy-v1"
    assert not Decision.objects.filter(trial__isnull=False).exists()
    assert Decision.objects.first().notes == {"outside_trial": ["channel", "commuting", "effort"]}
