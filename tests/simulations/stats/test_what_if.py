from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from simulations.engine.tally import tally
from simulations.stats.flips import STEPS, find_flips
from simulations.stats.verdict import reach_verdict
from simulations.stats.what_if import Assumptions, TooFewUsers, verdict_under
from tests.harness.engine import config_of, played

REWARDS = (-2.0, 0.4, 0.0, 1.5, 0.2, -0.1)


def run_of(*policies, **fields):
    config = config_of(*policies, **fields)
    simulation = played(config)
    return config, tally(simulation)[0], simulation


@pytest.fixture(scope="module")
def run():
    return run_of("random", "linucb-v1", n_users=300, n_rounds=30)


def differences(simulation, rewards):
    means = np.array(rewards)[simulation.events.band].mean(axis=1)
    return means[1] - means[0]


def test_the_runs_own_assumptions_give_exactly_its_verdict(run):
    config, sums, _ = run
    own = Assumptions.of(config)
    halved = replace(own, shares=tuple(share / 2 for share in own.shares))
    assert (
        verdict_under(config, sums, own) == verdict_under(config, sums, halved) == reach_verdict(config, sums)
    )


def test_other_rewards_give_the_t_interval_of_the_rescored_events(run):
    config, sums, simulation = run
    (found,) = verdict_under(config, sums, replace(Assumptions.of(config), rewards=REWARDS)).comparisons
    expected = stats.ttest_1samp(differences(simulation, REWARDS), 0).confidence_interval()
    assert found.interval == pytest.approx(tuple(expected))


def test_another_mix_gives_the_stratified_interval_of_the_events(run):
    config, sums, simulation = run
    (found,) = verdict_under(config, sums, Assumptions(REWARDS, (60, 0, 10, 25, 5))).comparisons
    groups = [differences(simulation, REWARDS)[simulation.world.personas == each] for each in (0, 2, 3, 4)]
    weights, sizes = np.array([0.6, 0.1, 0.25, 0.05]), np.array([len(group) for group in groups])
    parts = weights**2 * [group.var(ddof=1) for group in groups] / sizes
    freedom = parts.sum() ** 2 / (parts**2 / (sizes - 1)).sum()
    mean = weights @ [group.mean() for group in groups]
    assert found.interval == pytest.approx(stats.t.interval(0.95, freedom, mean, parts.sum() ** 0.5))
    assert config.persona_names[1] not in [effect.persona for effect in found.personas]


def test_a_mix_needs_two_users_of_each_persona_that_has_a_share():
    config, sums, _ = run_of("random", "linucb-v1", n_users=6)
    own = Assumptions.of(config)
    with pytest.raises(TooFewUsers) as refusal:
        verdict_under(config, sums, replace(own, shares=(20,) * 5))
    assert refusal.value.personas == [config.persona_names[each] for each in np.flatnonzero(sums.users < 2)]
    without_them = replace(own, shares=tuple(float(users >= 2) for users in sums.users))
    assert verdict_under(config, sums, without_them).comparisons[0].interval


def test_each_flip_changes_the_outcome_and_one_step_less_does_not():
    config, sums, _ = run_of("priority-first", "linucb-v1", n_users=300, n_rounds=30)
    verdict, own = reach_verdict(config, sums), Assumptions.of(config)
    flips = find_flips(config, sums, verdict)
    assert {flip.kind for flip in flips} == {"reward", "share"}
    assert flips[0].size == min(flip.size for flip in flips)
    for flip in flips:
        assert verdict_under(config, sums, flip.assumptions).outcome == flip.outcome != verdict.outcome
        part = 1 - 1 / STEPS / flip.size
        rewards, shares = (
            tuple(old + part * (new - old) for old, new in zip(olds, news, strict=True))
            for olds, news in ((own.rewards, flip.assumptions.rewards), (own.shares, flip.assumptions.shares))
        )
        assert verdict_under(config, sums, Assumptions(rewards, shares)).outcome == verdict.outcome


def test_nothing_flips_policies_that_made_the_same_decisions():
    config, sums, _ = run_of("random", "linucb-v1", n_users=50, tasks_per_round=1)
    assert find_flips(config, sums, reach_verdict(config, sums)) == []
