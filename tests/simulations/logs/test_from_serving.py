from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from oo_admin.errors import InvalidInput
from policies.models import ActivePolicy
from policies.selectors import version_named
from policies.serving.models import Decision
from policies.serving.rewards import reward
from policies.serving.selectors import ACTIVE
from policies.serving.services import score
from policies.serving.wire import RewardRequest, ScoreRequest
from simulations.logs.evaluation.evaluate import evaluate
from simulations.logs.fitting.requirements import without_gaps
from simulations.logs.from_serving import serving_log
from simulations.logs.importer.stored import from_pieces, to_pieces
from tests.harness.off_policy import policy_target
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
    assert (len(log), log.propensity, log.reaction) == (2, None, None)
    assert log.weekday.tolist() == [Decision.objects.get(user_id="ada").weekday, -1]
    assert "no reactions: 1 of 2" in log.notes[0]


def test_one_decision_without_a_reaction_or_dwell_time_does_not_cost_the_others_theirs():
    serve("ada", action="done", dwell_ms=30_000)
    [fields] = Decision.objects.values()
    gaps = [{"action": ""}, {"dwell_ms": None}, *[{}] * 97]
    Decision.objects.bulk_create(Decision(**fields | {"id": None} | gap) for gap in gaps)
    log = from_pieces(to_pieces(serving_log()))

    assert len(log) == 100
    assert "1 of 100 decisions came without a reaction" in log.notes[0]
    assert without_gaps(log).dwell_ms.tolist() == [30_000] * 98


def test_a_policy_or_period_without_decisions_is_refused():
    serve("ada", reward=1.0)
    soon = timezone.now() + timedelta(minutes=1)
    assert len(serving_log(version_named(POLICY), until=soon)) == 1
    for narrowed in ({"policy": version_named("linucb-v1")}, {"since": soon}):
        with pytest.raises(InvalidInput, match="no real decision"):
            serving_log(**narrowed)


def serve_actively(policy, users, n_tips):
    """With unlike tasks and rewards, and no weekday for every third tip."""
    ActivePolicy.objects.update(version=version_named(policy))
    generator = np.random.default_rng(0)
    for user in users:
        for tip in range(n_tips):
            tasks = [
                candidate(name, priority=int(generator.integers(1, 5)), task_age_days=30 * generator.random())
                for name in "abcd"
            ]
            context = {"hour_of_day": 9} | ({"day_of_week": tip % 7} if tip % 3 else {})
            scored = score(ACTIVE, ScoreRequest(user_id=user, candidates=tasks, context=context))
            reward(ACTIVE, RewardRequest(user_id=user, tip_id=scored.tip_id, reward=generator.normal()))


def test_a_policy_replayed_on_what_it_served_is_found_to_be_the_logger_with_or_without_weekdays():
    serve_actively(POLICY, "ab", 15)
    log = from_pieces(to_pieces(serving_log()))
    assert "10 of 30 decisions came without a weekday" in " ".join(log.notes)
    assert "It is the logger" in evaluate(log, policy_target(POLICY)).notes[0]


def test_a_policy_that_caught_up_on_a_users_history_is_not_held_against_a_cold_start():
    serve_actively("random", "a", 3)
    serve_actively(POLICY, "a", 2)
    with pytest.raises(InvalidInput, match="For every user, the logger had learned from rewards"):
        evaluate(serving_log(version_named(POLICY)), policy_target(POLICY))

    serve_actively(POLICY, "b", 4)
    serve("b", reward=1.0)
    serve_actively("random", "b", 1)
    pooled = serving_log()
    assert pooled.earlier_rewards.tolist() == [0, 0, 0, 3, 4, 0, 1, 2, 3, 4, 0]
    assert "The log pools the decisions of egreedy-v1 (7), random (4)." in pooled.notes

    own = serving_log(version_named(POLICY))
    result = evaluate(own, policy_target(POLICY))
    assert result.rows == 5
    assert any("Left out: 2 of 7 decisions" in warning for warning in result.warnings)
    assert evaluate(own, policy_target("random")).rows == 7
