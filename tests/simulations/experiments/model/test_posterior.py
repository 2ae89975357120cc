import numpy as np
import pytest

from simulations.experiments.model.planted import PlantedWorld
from simulations.experiments.model.posterior import Posterior, interval
from simulations.experiments.model.truth import against_truth, true_lifts


def of_outcomes(outcomes):
    return Posterior(np.ones_like(outcomes), outcomes)


def test_the_two_parts_sum_to_the_lift():
    posterior = Posterior(*np.random.default_rng(0).random((2, 3, 4, 5)))
    assert np.allclose(sum(posterior.parts(2)), posterior.lift(2))


def test_each_part_is_valued_at_the_midpoint_of_the_other():
    posterior = Posterior(np.reshape([0.2, 0.4], (2, 1, 1)), np.reshape([10.0, 20.0], (2, 1, 1)))
    assert [part.item() for part in posterior.parts(1)] == pytest.approx([0.2 * 15, 10 * 0.3])


def test_the_interval_of_normal_draws_matches_their_quantiles():
    draws = np.random.default_rng(0).normal(3, 2, 100_000)
    assert interval(draws, 0.8) == pytest.approx(np.quantile(draws, [0.1, 0.9]), abs=0.03)


def test_evidence_counts_differences_between_visitors_and_not_a_lift_they_share():
    rng = np.random.default_rng(0)
    outcomes = np.stack([np.zeros((200, 400)), 5 + rng.normal(size=(200, 400))])
    assert of_outcomes(outcomes).evidence < 0.1
    outcomes[1, :100] += 6
    assert of_outcomes(outcomes).evidence == pytest.approx(3, abs=0.1)


def test_truth_metrics_match_a_case_worked_out_directly():
    truth = np.array([[1.0, 2.0], [1.0, 0.0]])
    draws = np.array([[[1.0, 1.0], [1.0, 1.0]], [[1.9, 2.1], [1.9, 2.1]]])
    metrics = against_truth(of_outcomes(draws), truth, shares=np.array([[0.0, 1.0], [0.5, 0.5]]))
    assert metrics.model_dump() == pytest.approx(
        {"rmse": 2**0.5, "constant_rmse": 1, "coverage": 0.5, "best_share": 0.75, "oracle_gap": 0.25}
    )


def test_any_of_equal_arms_is_the_best():
    metrics = against_truth(of_outcomes(np.ones((2, 1, 2))), np.ones((1, 2)), np.array([[0.0, 1.0]]))
    assert (metrics.best_share, metrics.oracle_gap) == (1, 0)


@pytest.mark.parametrize("world", [PlantedWorld(), PlantedWorld(6), PlantedWorld(2, binary=True)], ids=str)
def test_a_planted_world_pays_what_its_truth_says_and_each_arm_helps_some_and_harms_others(world):
    sample = world.uniform_sample(60_000, np.random.default_rng(0))
    truth = world.truth(sample.covariates)
    for arm in range(world.n_arms):
        surprise = (sample.outcomes - truth[:, arm])[sample.arms == arm]
        assert abs(surprise.mean()) < 4 * surprise.std() / np.sqrt(len(surprise))
    assert (true_lifts(truth).min(axis=0) < 0).all()
    assert (true_lifts(truth).max(axis=0) > 0).all()
    assert (set(sample.outcomes) == {0, 1}) == world.binary


def test_at_no_strength_a_planted_world_has_no_lift():
    world = PlantedWorld(strength=0)
    assert not true_lifts(world.truth(world.visitors(50, np.random.default_rng(0)))).any()
