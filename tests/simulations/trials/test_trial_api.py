import pytest

from policies.selectors import version_named
from policies.serving.models import Trial
from simulations.trials.services import end_running_trial
from tests.harness.api import Caller, refusal
from tests.harness.trials import play, started

pytestmark = pytest.mark.django_db

NEW = {"challenger": "linucb-v1", "share": 0.1, "reward_wait_seconds": 60, "reason": "A run says so."}
KEY = {"Idempotency-Key": "k"}


@pytest.fixture
def call():
    return Caller("maintainer")


def test_a_trial_from_start_to_stop(call):
    created = call("POST", "/trials", NEW, **KEY)
    trial, path = created.json(), created["Location"].removeprefix("/api/v1")
    assert (created.status_code, trial["status"], trial["outcome"]) == (201, "running", "inconclusive")
    assert (trial["difference"], trial["interval"]) == (None, None)
    assert "One trial runs at a time" in refusal(call("POST", "/trials", NEW), 409)["detail"]

    assert call("POST", f"{path}/share", {"share": 0.5}).json()["share"] == 0.5
    assert "share" in refusal(call("POST", f"{path}/share", {"share": 0.2}), 422)["fields"]
    assert call("POST", "/trials", NEW, **KEY).json()["id"] == trial["id"]
    refusal(call("POST", "/trials", NEW | {"share": 0.2}, **KEY), 409)

    assert [call("POST", f"{path}/stop", {}).json()["status"] for _ in range(2)] == ["stopped"] * 2
    refusal(call("POST", f"{path}/share", {"share": 0.5}), 409)
    assert [call.get(f"/trials?status={each}")["count"] for each in ("running", "stopped")] == [0, 1]
    refusal(call("GET", f"/trials/{10**30}"), 404)


def test_a_practice_trial_gives_way_to_a_sound_real_one_alone(call):
    practice = started("random", practice=True)
    refusal(call("POST", "/trials", NEW | {"practice": True}), 409)
    refusal(call("POST", "/trials", NEW | {"challenger": "oracle"}), 422)
    assert call.get(f"/trials/{practice.pk}")["status"] == "running"

    assert call("POST", "/trials", NEW).status_code == 201
    ended = call.get(f"/trials/{practice.pk}")
    assert (ended["status"], ended["ended_by"]) == ("stopped", call.user.username)
    refusal(call("POST", "/trials", NEW | {"practice": True}), 409)


def test_bad_terms_name_their_field_and_start_nothing(call):
    bad = {
        "share": [0, 0.51, True, "0.1"],
        "reward_wait_seconds": [0, 1.5, 10**12],
        "reason": [" ", "a\x00"],
        "challenger": ["egreedy-v1", "oracle", "linucb-v9"],
        "fallback": ["oracle", "linucb-v1", ""],
    }
    for field, values in bad.items():
        for value in values:
            assert list(refusal(call("POST", "/trials", NEW | {field: value}), 422)["fields"]) == [field]
    assert not Trial.objects.exists()
    assert call("POST", "/trials", NEW | {"share": 5e-324}).status_code == 201


@pytest.mark.parametrize(
    ("new_active", "status", "stop"), [("linucb-v1", "promoted", 409), ("random", "stopped", 200)]
)
def test_a_change_of_the_active_policy_ends_it(call, new_active, status, stop):
    trial = started()
    play(trial, 0.5)
    assert end_running_trial(version_named(new_active), call.user, "It changed.") == trial
    state = call.get(f"/trials/{trial.pk}")
    assert (state["status"], state["outcome"], state["at_end"]["outcome"]) == (status, "better", "better")
    assert state["interval"][0] < 0.5 < state["interval"][1]
    assert sum(arm["rewards"] for arm in state["arms"].values()) == 200
    assert state["arms"]["control"]["median_latency_ms"] == pytest.approx(2, rel=0.05)
    assert call("POST", f"/trials/{trial.pk}/stop", {}).status_code == stop
