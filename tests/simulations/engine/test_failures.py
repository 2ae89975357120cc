"""Failure never looks like data."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from policies.algorithms.rewards import RewardTable
from simulations.engine.rule_judge import RuleJudge
from simulations.records.event_rows import all_event_rows
from tests.harness.engine import FailingPolicy, config_of, played, result_from, rewards_of, simulation_of

CONFIG = config_of("random", "linucb-v1", n_users=200, n_rounds=5)


def failing(config, policy, n_users, step="choose"):
    simulation = simulation_of(config)
    simulation.policies[policy] = FailingPolicy(simulation.policies[policy], n_users, step)
    return simulation


class PatchyJudge(RuleJudge):
    """Ignores which picks are wanted, and fails for the first `n_users` in the first round."""

    n_users = 0

    def react(self, scene, position, wanted):
        ok = np.ones_like(wanted)
        ok[:, : self.n_users] = scene.round > 0
        return replace(super().react(scene, position, wanted), ok=ok)


@pytest.mark.parametrize("step", ["choose", "learn"])
def test_up_to_one_percent_of_users_are_counted_and_left_out_of_the_comparison(step):
    result = result_from(CONFIG, failing(CONFIG, 1, 2, step))
    (comparison,) = result.verdict.comparisons
    baseline, challenger = rewards_of(played(CONFIG)).mean(axis=1)[:, 2:]
    assert [(policy.n_pulls, policy.failures) for policy in result.policies] == [(1000, 0), (990, 10)]
    assert (comparison.users, comparison.affected_users, result.verdict.invalid) == (198, 2, False)
    assert comparison.interval == pytest.approx(stats.ttest_rel(challenger, baseline).confidence_interval())


@pytest.mark.parametrize("n_users", [3, 200])
@pytest.mark.parametrize("policy", [0, 1])
def test_more_makes_the_run_invalid_even_where_failing_earns_most(policy, n_users):
    losses = RewardTable(snooze=-0.5, done=[{"reward": -0.1}])
    config = CONFIG.model_copy(update={"scenario": CONFIG.scenario.model_copy(update={"rewards": losses})})
    result = result_from(config, failing(config, policy, n_users))
    (comparison,) = result.verdict.comparisons
    assert (comparison.outcome, comparison.difference, comparison.interval) == ("invalid", None, None)
    assert (result.verdict.outcome, result.winner) == ("invalid", None)
    assert f"failed for {n_users} of 200 users" in result.verdict.sentence


def test_a_lone_policy_that_fails_is_invalid():
    config = config_of("random")
    result = result_from(config, failing(config, 0, 1))
    assert (result.verdict.invalid, result.winner) == (True, None)


def test_an_invalid_reference_is_named_and_nothing_is_recommended():
    config = config_of("random", "priority-first", "oracle", n_users=200)
    verdict = result_from(config, failing(config, 2, 50)).verdict
    assert (verdict.invalid, verdict.outcome, verdict.subject) == (True, "invalid", "oracle")
    assert verdict.advice == "Fix the failures, then run again."


def test_one_failed_judgment_affects_its_user():
    simulation = simulation_of(CONFIG)
    simulation.judge = PatchyJudge(simulation.world)
    simulation.judge.n_users = 3
    result = result_from(CONFIG, simulation)
    assert [policy.failures for policy in result.policies] == [3, 3]
    assert (result.verdict.outcome, result.winner) == ("invalid", None)


def test_a_failed_choice_earns_and_teaches_nothing_whatever_the_judge_says():
    simulation = failing(CONFIG, 1, 1)
    simulation.judge = PatchyJudge(simulation.world)
    assert result_from(CONFIG, simulation).policies[1].failures == 5
    assert not simulation.states[1]["weights"][:, 0].any()


@pytest.mark.parametrize("step", ["choose", "learn"])
def test_a_failed_decision_keeps_its_row_with_nulls(step):
    simulation = failing(CONFIG, 1, 1, step)
    simulation.advance()
    (table,) = all_event_rows(CONFIG, range(200), simulation.events)
    unknown = {"action", "dwell_ms", "reward"}
    if step == "choose":
        unknown |= {"tip_id", "tip_content", "priority", "is_overdue", "task_age_days", "propensity"}
    assert table.num_rows == 2000
    assert {name for name, value in table.to_pylist()[1].items() if value is None} == unknown
