import numpy as np
import pytest
from scipy import stats

from simulations.engine.tally import tally
from simulations.stats.summary import summarise
from tests.harness.engine import config_of, played, result_from, rewards_of


@pytest.mark.parametrize("n_users", [2, 5, 150])
def test_comparisons_are_scipys_paired_t_test_corrected_for_the_challengers(n_users):
    config = config_of("random", "linucb-v1", "priority-first", "oracle", n_users=n_users)
    simulation = played(config)
    baseline, *challengers = rewards_of(simulation).mean(axis=1)
    for ours, means in zip(result_from(config, simulation).verdict.comparisons, challengers, strict=True):
        theirs = stats.ttest_rel(means, baseline)
        assert ours.difference == pytest.approx((means - baseline).mean())
        assert ours.interval == pytest.approx(theirs.confidence_interval(1 - 0.05 / 3))
        assert ours.p_value == pytest.approx(min(1, 3 * theirs.pvalue))


def test_the_p_value_and_the_interval_never_disagree():
    seen = set()
    for seed in range(120):
        config = config_of("random", "oracle", "random@copy", n_users=2 + seed % 12, n_rounds=3, seed=seed)
        for each in result_from(config).verdict.comparisons:
            seen.add((each.p_value < 0.05, not each.interval[0] <= 0 <= each.interval[1]))
    assert seen == {(True, True), (False, False)}


@pytest.mark.parametrize("n_rounds", [1, 20, 403])
def test_curves_added_up_from_shards_are_t_intervals_over_users(n_rounds):
    config = config_of("random", n_users=12, n_rounds=n_rounds)
    result = summarise(config, tally(played(config, [0]))[0] + tally(played(config, range(1, 12)))[0])
    whole, ends = played(config), np.array(result.curve_rounds)
    earned = rewards_of(whole)[0].cumsum(axis=0)[ends - 1]
    assert ends[-1] == n_rounds
    for name, values in {
        "cumulative_reward": earned,
        "reward": np.diff(earned, axis=0, prepend=0) / np.diff(ends, prepend=0)[:, np.newaxis],
        "cumulative_regret": whole.regret[0].astype(float).cumsum(axis=0)[ends - 1],
    }.items():
        curve = result.policies[0].curves[name]
        expected = stats.ttest_1samp(values, 0, axis=1).confidence_interval()
        np.testing.assert_allclose((curve.low, curve.high), expected, atol=1e-4)


def test_persona_effects_are_paired_t_intervals_within_each_persona():
    config = config_of("random", "priority-first", n_users=200)
    simulation = played(config)
    effects = result_from(config, simulation).verdict.comparisons[0].personas
    rewards = rewards_of(simulation)
    assert [effect.persona for effect in effects] == config.persona_names
    for persona, effect in enumerate(effects):
        for ours, values in ((effect.reward, rewards), (effect.dismiss_rate, rewards == -1)):
            baseline, challenger = values.mean(axis=1)[:, simulation.world.personas == persona]
            assert ours.interval == pytest.approx(
                stats.ttest_rel(challenger, baseline).confidence_interval(0.99)
            )
