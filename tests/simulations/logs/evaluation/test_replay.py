from dataclasses import replace

import numpy as np
import pytest

from oo_admin.errors import InvalidInput
from policies.algorithms.algorithm import FixedRule
from policies.algorithms.catalog import ALGORITHMS, BUILT_IN, PolicySpec
from policies.algorithms.tie_breaks import greedy
from policies.serving import one_user
from policies.serving.inputs import Inputs
from simulations.logs.evaluation import replay
from simulations.logs.evaluation.evaluate import evaluate
from simulations.logs.importer.log import Candidates, Log, Tips
from tests.harness.logs import engine_log
from tests.harness.off_policy import UNIFORM, categories, policy_target


def ragged_log(n_rows=300):
    """Out of time order, with lists and histories of unequal length, and no two tips alike."""
    generator = np.random.default_rng(0)
    counts = generator.integers(2, 6, n_rows)
    total = counts.sum()
    tips = Tips(generator.integers(1, 5, total), generator.random(total) < 0.3, 30 * generator.random(total))
    return Log(
        reward=generator.normal(size=n_rows),
        propensity=np.full(n_rows, 0.2),
        user=categories(generator.choice(4, n_rows, p=[0.1, 0.5, 0.15, 0.25])),
        time=generator.permutation(n_rows).astype("M8[s]"),
        hour=generator.integers(24, size=n_rows),
        weekday=generator.integers(7, size=n_rows),
        candidates=Candidates(
            np.r_[0, counts.cumsum()], generator.integers(counts), np.full(total, -1), tips
        ),
    )


def player(spec, log):
    return replay.PolicyReplay(spec, log, np.random.default_rng(0))


def by_decision(log, values):
    return np.split(values, log.candidates.offsets[1:-1])


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(replay, "_CANDIDATES_AT_ONCE", 24)


@pytest.mark.usefixtures("small_batches")
def test_a_fixed_rule_and_its_playbook_get_their_exact_probabilities():
    log = ragged_log()
    chances = player(policy_target("priority-first", "avoid overdue tasks").policy, log).fixed(print)
    score = log.candidates.tips.priority - 10 * log.candidates.tips.overdue
    expected = [(each == each.max()) / (each == each.max()).sum() for each in by_decision(log, score)]
    np.testing.assert_allclose(chances, np.concatenate(expected))


def test_a_rule_that_states_no_probabilities_is_sampled(monkeypatch):
    class Silent(FixedRule):
        def choose(self, state, situation, eligible, noise):
            choice = greedy(np.zeros(eligible.shape), eligible, noise(1)[0])
            return replace(choice, propensity=choice.propensity * np.nan)

    monkeypatch.setitem(ALGORITHMS, "silent", Silent)
    log = ragged_log()
    chances = by_decision(log, player(PolicySpec(name="silent", algorithm="silent"), log).fixed(print))
    assert all(each.sum() == each.max() == 1 for each in chances)
    assert {each.argmax() for each in chances} == set(range(5))


def test_the_random_policy_is_the_uniform_target():
    log = engine_log()
    assert evaluate(log, policy_target("random")).estimates == evaluate(log, UNIFORM).estimates


def test_candidates_that_are_only_ids_serve_the_uniform_target():
    log = engine_log()
    result = evaluate(replace(log, candidates=replace(log.candidates, tips=None)), UNIFORM)
    assert result.estimates["ips"] == evaluate(log, UNIFORM).estimates["ips"]
    assert "dr" in result.estimates


@pytest.mark.usefixtures("small_batches")
def test_replay_picks_what_serving_would_one_decision_at_a_time():
    log, spec = ragged_log(), BUILT_IN["linucb-v2"]
    chances, kept = player(spec, log).replay(log.user.codes, print)
    tips, states, matches = log.candidates.tips, dict.fromkeys(range(4), b""), 0
    tasks = [
        {"priority": int(priority), "is_overdue": bool(overdue), "task_age_days": age}
        for priority, overdue, age in zip(tips.priority, tips.overdue, tips.age_days, strict=True)
    ]
    for row in log.time.argsort():
        first, last = log.candidates.offsets[row : row + 2]
        user, moment = log.user.codes[row], {"hour_of_day": log.hour[row], "day_of_week": log.weekday[row]}
        inputs = Inputs(moment, {str(n): task for n, task in enumerate(tasks[first:last])})
        position = one_user.choose(spec, states[user], inputs).position
        assert chances[first + position] == 1
        if position == log.candidates.chosen[row]:
            shown = inputs.of_tip(str(position))
            states[user] = one_user.learn(spec, states[user], [(shown, log.reward[row])])
            matches += 1
    assert kept == matches > 50


def test_replay_keeps_rows_at_the_smallest_propensity_and_says_what_that_leaves():
    result = evaluate(engine_log(n_users=500, n_rounds=40), policy_target("linucb-v1"))
    assert result.replay.rows_kept == pytest.approx(20_000 * 0.1 / 8, rel=0.2)
    assert f"kept {result.replay.rows_kept} of 20,000 rows" in result.notes[0]
    assert "too little to learn from" in result.sentence


def test_without_user_ids_the_log_is_replayed_as_one_person_up_to_a_limit(monkeypatch):
    log = replace(ragged_log(), user=None)
    assert "as if one person" in evaluate(log, policy_target("linucb-v1")).warnings[-1]
    monkeypatch.setattr(replay, "MAX_HISTORY", 299)
    with pytest.raises(InvalidInput, match="up to 299 decisions a user"):
        evaluate(log, policy_target("linucb-v1"))
