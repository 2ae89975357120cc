import pytest
from scipy.stats import pearsonr

from simulations.rollouts.episode import EpisodeSettings, failed_episode, play
from simulations.rollouts.summary import summarise
from simulations.scenarios.shipped import shipped_scenarios

SETTINGS = EpisodeSettings(scenario=shipped_scenarios()["default"], n_rounds=6, goal_threshold=0.4)
FAILED = failed_episode(SETTINGS, 99, "It broke.")


@pytest.fixture(scope="module")
def episodes():
    return [play(SETTINGS, seed, str([1] * 6)) for seed in range(15)]


def test_correlations_match_scipy_and_a_failure_counts_only_in_the_rates(episodes):
    rewards = [each.total_reward for each in episodes]
    scores, goals = [each.final_score for each in episodes], [float(each.goal_met) for each in episodes]
    assert summarise([*episodes, FAILED]).model_dump() == pytest.approx(
        {
            "episode_count": 16,
            "complete_rate": 15 / 16,
            "goal_rate": sum(goals) / 16,
            "failed_rate": 1 / 16,
            "mean_total_reward": sum(rewards) / 15,
            "mean_final_score": sum(scores) / 15,
            "reward_final_score_correlation": pearsonr(rewards, scores).statistic,
            "reward_goal_correlation": pearsonr(rewards, goals).statistic,
        }
    )


def test_what_is_undefined_is_null(episodes):
    all_met = summarise([each for each in episodes if each.goal_met])
    assert all_met.reward_goal_correlation is None
    assert all_met.reward_final_score_correlation is not None
    assert summarise(episodes[:1]).reward_final_score_correlation is None
    assert summarise([FAILED]).mean_total_reward is None
