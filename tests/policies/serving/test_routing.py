import pytest

from oo_admin.errors import InvalidInput
from policies.algorithms.installed import PluginError
from policies.algorithms.linucb import LinUCB
from policies.services import set_archived
from policies.serving.models import Decision, Trial
from policies.serving.split import lot
from tests.harness.policies import registered
from tests.harness.serving import reward_body, score_body
from tests.policies.serving.support import SIMULATED, activate, trial_of

USERS = [f"sim-{n}" for n in range(12)]
CHALLENGED = [user for user in USERS if lot("salt", user) < 0.5]


def challenged(serve, **headers):
    answers = {user: serve.post("/active/score", score_body(user_id=user), **headers) for user in USERS}
    return [user for user, answer in answers.items() if answer["policy"] == "linucb-v1"]


@pytest.mark.parametrize("practice", [False, True])
def test_a_trial_splits_its_own_kind_of_user_until_it_ends(serve, practice):
    ours, others = (SIMULATED, {}) if practice else ({}, SIMULATED)
    trial = trial_of("linucb-v1", practice=practice)
    assert 0 < len(CHALLENGED) < len(USERS)
    assert (challenged(serve, **ours), challenged(serve, **others)) == (CHALLENGED, [])
    stamped = trial.decisions.order_by("pk").values_list("user_id", "in_challenger_arm", "simulated")
    assert list(stamped) == [(user, user in CHALLENGED, practice) for user in USERS]
    assert (
        serve.post("/active/reward", reward_body(user_id=CHALLENGED[0], tip_id="x"), **ours)["policy"]
        == "linucb-v1"
    )
    assert serve.get(f"/active/stats/{CHALLENGED[0]}")["policy"] == "linucb-v1"
    Trial.objects.update(status="stopped")
    assert challenged(serve, **ours) == []


def test_a_broken_challenger_gives_way_to_the_fallback_and_loses_no_reward(serve, monkeypatch):
    def fail(*_):
        raise PluginError("It broke.")

    trial_of("linucb-v1")
    user = CHALLENGED[0]
    serve.post("/active/score", score_body(user_id=user))
    monkeypatch.setattr(LinUCB, "learn", fail)
    monkeypatch.setattr(LinUCB, "choose", fail)
    assert serve.post("/active/reward", reward_body(user_id=user))["delivery"] == "failed"
    answer = serve.post("/active/score", score_body(user_id=user))
    assert (answer["policy"], answer["fallback_for"], answer["failure"]) == (
        "priority-first",
        "linucb-v1",
        "It broke.",
    )
    assert Decision.objects.get(pk=answer["decision_id"]).in_challenger_arm
    activate("thompson-v1")
    assert serve.get(f"/active/stats/{user}")["pulls"] == 1


def test_a_challenger_and_its_fallback_cannot_be_archived_during_the_trial(db):
    versions = registered("one"), registered("two")
    trial_of("one", "two")
    for version in versions:
        with pytest.raises(InvalidInput, match="Stop the trial first"):
            set_archived(version, True, None)
    Trial.objects.update(status="stopped")
    set_archived(versions[0], True, None)
