import numpy as np
import pytest

from policies.algorithms.rewards import Action
from simulations.engine.tally import tally
from simulations.records.totals import UserTotals
from simulations.stats.reward_audit import audit_rewards, tracking_sentence
from tests.harness.engine import config_of, played, rewards_of


def test_the_correlations_over_shards_match_numpy_on_the_events():
    config = config_of("random", "linucb-v1", n_users=250, n_rounds=6)
    shards = [tally(played(config, users))[1] for users in (range(100), range(100, 250))]
    whole = played(config)
    for policy, audit in enumerate(audit_rewards(config, shards, 0.5).policies):
        reward = rewards_of(whole)[policy].mean(axis=0)
        done = (whole.events.band[policy] >= Action.DONE).mean(axis=0)
        assert audit.done_correlation == pytest.approx(np.corrcoef(reward, done)[0, 1])
        assert audit.goal_correlation == pytest.approx(np.corrcoef(reward, done > 0.5)[0, 1])
        assert (audit.users, audit.reached_goal) == (250, (done > 0.5).sum())
        np.testing.assert_allclose(audit.sample, np.stack([reward, done], axis=1)[:180], atol=1e-4)


def test_users_with_a_failure_are_left_out_and_no_variance_is_undefined():
    config = config_of("random", n_users=3, n_rounds=2)
    bands = np.zeros((1, len(config.scenario.rewards.values), 3), np.uint16)
    bands[0, 0], bands[0, 1], bands[0, -1] = (2, 0, 0), (0, 2, 0), (0, 0, 1)
    (audit,) = audit_rewards(config, [UserTotals(np.zeros(3), bands)], 0.5).policies
    assert (audit.users, audit.done_correlation, audit.goal_correlation) == (2, None, None)


@pytest.mark.parametrize(
    ("correlations", "said"),
    [
        ([(0.8, 30), (0.9, 30), (None, 30)], "closely (correlation 0.80 to 0.90)"),
        ([(0.5, 30)], "only loosely (correlation 0.50)"),
        ([(0.1, 30)], "hardly tracks"),
        ([(-0.6, 30)], "runs against"),
        ([(0.1, 30), (0.9, 30)], "depends on the policy"),
        ([(0.99, 29)], "too few users"),
        ([(None, 500)], "undefined"),
    ],
)
def test_the_sentence_says_no_more_than_the_correlations_do(correlations, said):
    assert said in tracking_sentence(correlations, "users")
