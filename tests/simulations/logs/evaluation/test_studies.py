"""Estimates held against what the engine knows. Run with -s for the figures in docs/off-policy.md."""

import numpy as np
import pytest
from scipy import stats

from simulations.logs.evaluation.evaluate import evaluate
from tests.harness.engine import config_of, played, rewards_of, simulation_of
from tests.harness.logs import engine_log
from tests.harness.off_policy import UNIFORM, policy_target

pytestmark = pytest.mark.study


def true_rewards(**fields):
    """Of the uniform policy and priority-first, from every candidate's exact expected reward."""
    simulation, rounds = simulation_of(config_of("random", **fields)), []
    for round_ in range(simulation.world.n_rounds):
        scene = simulation.world.scene(round_)
        expected = simulation.judge.expected_rewards(scene).astype(float)
        urgent = scene.situation.priority == scene.situation.priority.max(axis=0)
        rounds.append((expected.mean(), np.average(expected, axis=0, weights=urgent).mean()))
    return np.mean(rounds, axis=0)


def test_the_intervals_cover_the_truth_19_times_in_20():
    size, seeds = {"n_users": 500, "n_rounds": 20}, range(300)
    targets = (UNIFORM, policy_target("priority-first"))
    logs = (engine_log("egreedy-v1", seed=seed, **size) for seed in seeds)
    results = [[evaluate(log, target) for target in targets] for log in logs]
    truths = np.array([true_rewards(seed=seed, **size) for seed in seeds])

    coverages = []
    for target, evaluations, truth in zip(targets, zip(*results, strict=True), truths.T, strict=True):
        alarms = sum(any("mean weight" in text for text in each.warnings) for each in evaluations)
        print(f"{target.label}: truth {truth.mean():.4f}, {alarms} warnings of the mean weight")
        for name in ("ips", "snips", "dm", "dr"):
            low, high = np.transpose([each.estimates[name].interval for each in evaluations])
            bias = np.mean([each.estimates[name].value for each in evaluations]) - truth.mean()
            own, everyone = (np.mean((low <= each) & (each <= high)) for each in (truth, truth.mean()))
            print(
                f"  {name}: covers {own:.1%} for the log's users and {everyone:.1%} for all, "
                f"bias {bias:+.4f}, width {np.mean(high - low):.3f}"
            )
            coverages += [(own, everyone)] if name in ("ips", "dr") else []
    # The intervals allow for who happened to be logged, so for those very users they err on the wide side.
    assert all(0.92 <= everyone <= 0.98 and own >= 0.92 for own, everyone in coverages)


@pytest.mark.parametrize(
    ("logger", "policy", "n_rounds", "tasks"),
    [
        ("random", "linucb-v1", 160, 8),
        ("random", "thompson-v1", 160, 8),
        ("egreedy-v1", "linucb-v1", 400, 4),
    ],
)
def test_replay_agrees_with_a_simulation_of_as_many_tips_as_it_kept(logger, policy, n_rounds, tasks):
    log = engine_log(logger, n_users=2000, n_rounds=n_rounds, tasks_per_round=tasks)
    result = evaluate(log, policy_target(policy))

    live = played(config_of(policy, n_users=20_000, n_rounds=50, tasks_per_round=tasks, seed=1))
    # A user's nth tip counts in so far as replay kept n rows or more of theirs.
    reached = stats.binom.sf(np.arange(50), n_rounds, log.propensity.min())
    by_user = np.average(rewards_of(live)[0], axis=0, weights=reached)
    replayed, simulated = result.estimates["dr"], by_user.mean()
    margin = np.hypot(np.ptp(replayed.interval) / 2, 1.96 * stats.sem(by_user))
    untaught = rewards_of(live)[0, 0].mean()
    print(
        f"{policy} on {logger}: kept {result.replay.kept_per_user:.1f}, replay {replayed.value:.4f}, "
        f"simulation {simulated:.4f}, margin {margin:.4f}, first tip {untaught:.4f}"
    )
    # Three standard errors, as there are several comparisons.
    assert abs(replayed.value - simulated) < 1.5 * margin < abs(untaught - simulated)
