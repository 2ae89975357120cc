from datetime import timedelta

import pytest
from django.utils import timezone

from oo_admin.errors import InvalidInput
from policies.selectors import version_named
from policies.serving.models import Decision
from policies.serving.rewards import reward
from policies.serving.services import score
from policies.serving.wire import RewardRequest, ScoreRequest
from simulations.logs.from_serving import serving_log
from tests.harness.serving import candidate, reward_body, score_body

pytestmark = pytest.mark.django_db

POLICY = "egreedy-v1"
PRIORITIES = {"a": 1, "b": 4}


def serve(user, simulated=False, **reaction):
    candidates = [candidate(name, priority=priority) for name, priority in PRIORITIES.items()]
    scored = score(
        POLICY, ScoreRequest(**score_body(user_id=user, candidates=candidates)), simulated=simulated
    )
    if reaction:
        reward(POLICY, RewardRequest(user_id=user, tip_id=scored.tip_id, **reaction))
    return scored


def test_real_decisions_are_taken_and_all_others_counted(monkeypatch):
    monkeypatch.setattr("simulations.logs.from_serving._BATCH", 2)
    kept = [serve("null", action="done", dwell_ms=20_000), serve("bo", action="dismiss")]
    serve("sim", simulated=True, reward=1.0)
    serve("silent")
    serve("silent")
    Decision.objects.filter(pk=serve("unknown", reward=1.0).decision_id).update(propensity=None)
    reward(POLICY, RewardRequest(**reward_body(user_id="alone")))

    log = serving_log()

    assert [log.user.labels[code] for code in log.user.codes] == ["null", "bo"]
    assert (log.reward.tolist(), log.dwell_ms.tolist(), log.hour.tolist()) == ([1, -1], [20_000, 0], [9, 9])
    assert log.propensity.tolist() == [each.propensity for each in kept]
    assert log.tip.priority.tolist() == [PRIORITIES[each.tip_id] for each in kept]
    assert [note.split(".")[0].removeprefix("Left out: ") for note in log.notes] == [
        "1 record that came from simulated traffic",
        "1 record that had a reward but no decision",
        "2 records that had no reward",
        "1 record that had no known propensity",
    ]


def test_what_some_decisions_lack_is_not_made_up():
    serve("ada", action="snooze")
    serve("bo", reward=0.5)
    Decision.objects.update(propensity=None)
    Decision.objects.filter(user_id="bo").update(weekday=None)
    log = serving_log()
    assert (len(log), log.propensity, log.reaction, log.weekday) == (2, None, None, None)
    assert "no reactions: 1 of 2" in log.notes[0]


def test_a_policy_or_period_without_decisions_is_refused():
    serve("ada", reward=1.0)
    soon = timezone.now() + timedelta(minutes=1)
    assert len(serving_log(version_named(POLICY), until=soon)) == 1
    for narrowed in ({"policy": version_named("linucb-v1")}, {"since": soon}):
        with pytest.raises(InvalidInput, match="no real decision"):
            serving_log(**narrowed)
