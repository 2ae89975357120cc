"""What a prior is worth, as the share of the gap from `random` to `oracle` that it closes."""

from functools import cache

import numpy as np
import pytest
from scipy import stats

from policies.algorithms.catalog import LATER_BUILT_IN
from simulations.logs.evaluation.evaluate import evaluate
from simulations.logs.evaluation.records import Target
from simulations.logs.evaluation.replay import PolicyReplay
from simulations.records.result import Outcome
from tests.harness.engine import config_of, result_from, simulation_of
from tests.harness.logs import engine_log
from tests.harness.training import (
    config_with,
    gaps_closed,
    other_population,
    small_trained_policy,
    trained_on,
    varied,
)

pytestmark = pytest.mark.study

TRAINING_SEED, SEED = 8001, 8002


@cache
def from_default():
    return trained_on("default", TRAINING_SEED)[0]


@pytest.mark.parametrize(
    ("scenario", "n_rounds", "forgetting", "least"),
    [("default", 20, 0, 0.58), ("default", 100, 0, 0.79), ("drift", 100, 0.02, 0.60)],
)
def test_in_the_world_that_it_was_trained_on(scenario, n_rounds, forgetting, least):
    spec = varied(from_default(), forgetting=forgetting)
    assert gaps_closed(spec, scenario=scenario, seed=SEED, n_users=2000, n_rounds=n_rounds)[0] >= least


def test_in_a_population_whose_tastes_turn_on_the_time():
    world = other_population("timed")
    own = trained_on(world, TRAINING_SEED)[0].model_copy(update={"name": "own"})
    sizes = {"seed": SEED, "n_users": 2000, "n_rounds": 100}
    untrained, suited, unsuited = gaps_closed("linucb-v1", own, from_default(), scenario=world, **sizes)
    assert suited >= untrained + 0.15
    assert unsuited >= untrained - 0.05


@pytest.mark.parametrize(
    ("name", "scenario"), [("linucb-intercept", "default"), ("linucb-forgetful", "drift")]
)
def test_the_later_built_ins_beat_linucb_where_they_are_meant_to(name, scenario):
    sizes = {"seed": SEED, "n_users": 2000, "n_rounds": 100}
    before, after = gaps_closed("linucb-v1", LATER_BUILT_IN[name], scenario=scenario, **sizes)
    assert after >= before + 0.04


def test_two_copies_give_at_most_5_percent_false_winners():
    copies = [small_trained_policy().model_copy(update={"name": f"trained@{label}"}) for label in "ab"]
    configs = (config_with(*copies, seed=seed, n_users=100, n_rounds=20) for seed in range(1000, 1400))
    outcomes = [result_from(config).verdict.outcome for config in configs]
    assert outcomes.count(Outcome.BETTER) <= 0.05 * len(outcomes)
    # A 95% interval tells them apart, one way or the other, one time in twenty.
    told_apart = outcomes.count(Outcome.BETTER) + outcomes.count(Outcome.WORSE)
    assert stats.binomtest(told_apart, len(outcomes), 0.05, alternative="greater").pvalue > 0.05


def test_on_a_learners_log_the_estimate_of_the_next_tip_covers_the_truth():
    spec, covered = small_trained_policy(), 0
    greedy = spec.model_copy(update={"parameters": spec.parameters | {"epsilon": 0}})
    for seed in range(40):
        log = engine_log(n_users=600, n_rounds=30, seed=SEED + seed)
        result = evaluate(log, Target(kind="policy", policy=greedy))
        assert result.replay is None

        simulation = simulation_of(config_of("random", n_users=600, n_rounds=30, seed=SEED + seed))
        scenes = map(simulation.world.scene, range(30))
        expected = np.array([simulation.judge.expected_rewards(scene).T for scene in scenes]).ravel()
        picks = PolicyReplay(greedy, log, np.random.default_rng(0)).after_history(
            log.user.codes, lambda _: None
        )
        low, high = result.estimates[result.headline].interval
        covered += low <= picks @ expected / len(log) <= high
    assert stats.binomtest(int(covered), 40, 0.95, alternative="less").pvalue > 0.01
