"""Simulations with a history, against longer ones without."""

import numpy as np
import pytest

from policies.algorithms.features import FEATURE_SETS
from simulations.engine.tally import tally
from simulations.records.events import MISSING
from tests.harness.engine import (
    FailingPolicy,
    assert_same_arrays,
    config_of,
    played,
    result_from,
    rewards_of,
    simulation_of,
)


@pytest.mark.parametrize(
    ("baseline", "scenario", "history"),
    [("egreedy-v1", "default", 9), ("linucb-v2", "drift", 4), ("oracle", "drift", 15)],
)
def test_the_baseline_plays_the_tail_of_a_longer_run(baseline, scenario, history):
    shared = {"n_users": 30, "scenario": scenario}
    ours = played(config_of(baseline, "linucb-v1", history_rounds=history, n_rounds=20 - history, **shared))
    whole = played(config_of(baseline, n_rounds=20, **shared))

    for name in ("position", "band", "dwell_ms", "propensity"):
        tail = getattr(whole.events, name)[0, history:]
        np.testing.assert_array_equal(getattr(ours.events, name)[0], tail)
    np.testing.assert_array_equal(ours.events.tasks, whole.events.tasks[history:])
    np.testing.assert_array_equal(ours.regret[0], whole.regret[0, history:])


def test_a_challenger_s_weights_are_a_direct_solve_over_the_history_and_its_own_tips():
    config = config_of("egreedy-v1", "linucb-v2", n_users=6, history_rounds=12, n_rounds=5)
    ours, whole = played(config), played(config_of("egreedy-v1", n_users=6, n_rounds=17))
    positions = np.concatenate([whole.events.position[0, :12], ours.events.position[1]])
    rewards = np.concatenate([rewards_of(whole)[0, :12], rewards_of(ours)[1]])
    encode = FEATURE_SETS[config.policies[1].feature_set].encode
    picks = (whole.world.scene(round_).situation.narrowed_to(each) for round_, each in enumerate(positions))
    features = np.array([encode(pick).values()[:, 0] for pick in picks])  # [round, feature, user]

    for user in range(6):
        x = features[..., user]
        solved = np.linalg.solve(x.T @ x + np.eye(x.shape[1]), x.T @ rewards[:, user])
        np.testing.assert_allclose(ours.states[1]["weights"][:, user], solved, atol=1e-9)


def test_neither_a_checkpoint_in_the_history_nor_the_shards_change_anything():
    config = config_of("egreedy-v1", "linucb-v1", "oracle", n_users=8, history_rounds=6, n_rounds=4)
    first, resumed, whole = simulation_of(config), simulation_of(config), played(config)
    first.advance(3)
    resumed.restore(first.save())
    assert resumed.progress == 0.3
    resumed.advance()

    assert_same_arrays(tally(resumed)[0].arrays(), tally(whole)[0].arrays())
    np.testing.assert_array_equal(played(config, [5, 6]).events.band, whole.events.band[..., 5:7])


@pytest.mark.parametrize(("policy", "step"), [(0, "choose"), (0, "learn"), (1, "learn")])
def test_a_failure_in_the_history_is_counted_against_its_policy(policy, step):
    config = config_of("egreedy-v1", "linucb-v1", n_users=20, history_rounds=3, n_rounds=2)
    failing, resumed = simulation_of(config), simulation_of(config)
    failing.policies[policy] = FailingPolicy(failing.policies[policy], 4, step)
    failing.advance(1)
    resumed.restore(failing.save())
    result = result_from(config, resumed)

    assert (resumed.events.band[policy, :, :4] == MISSING).all()
    assert [each.failures for each in result.policies] == [8 * (policy == 0), 8 * (policy == 1)]
    assert result.verdict.invalid


@pytest.mark.study
def test_linucb_still_wins_after_a_history_of_egreedy_though_by_less_than_on_new_users():
    def gain(history):
        config = config_of("egreedy-v1", "linucb-v1", n_users=5000, n_rounds=100, history_rounds=history)
        return result_from(config).verdict.comparisons[0].interval

    existing, new = gain(100), gain(0)
    assert 0 < existing[0] < existing[1] < new[0]
