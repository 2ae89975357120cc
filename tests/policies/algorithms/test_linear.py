import numpy as np
import pytest

from policies.algorithms.catalog import BUILT_IN
from policies.algorithms.egreedy import EpsilonGreedy
from policies.algorithms.features import Features
from policies.algorithms.linucb import LinUCB
from policies.algorithms.thompson import Thompson
from simulations.engine.draws import Draws

LINEAR = [name for name, spec in BUILT_IN.items() if spec.feature_set]


def fitted(learner, rows, rewards):
    state, ok = learner.start(rows.shape[1], 1), np.ones(1, bool)
    for row, reward in zip(rows, rewards, strict=True):
        learner.learn(state, row[:, np.newaxis], np.array([reward]), ok)
    return state


def choices(learner, state, candidates, n_users=1):
    """One user's choice among `candidates` [candidate, feature], `n_users` times over."""
    state = {name: array.repeat(n_users, axis=-1) for name, array in state.items()}
    features = Features(candidates.T[..., np.newaxis].repeat(n_users, axis=-1), np.zeros((0, n_users)))
    noise = Draws(0, "test", np.arange(n_users)).noise(0)
    return learner.choose(state, features, np.ones(features.own.shape[1:], bool), noise)


@pytest.mark.parametrize("name", LINEAR)
@pytest.mark.parametrize(("n_updates", "scatter"), [(50, 1), (20_000, 1e-6)], ids=["varied", "collinear"])
def test_a_linear_policy_matches_a_direct_ridge_solve(name, n_updates, scatter):
    rng, n_features = np.random.default_rng(0), len(BUILT_IN[name].feature_names)
    rows = rng.random(n_features) + scatter * rng.normal(size=(n_updates, n_features))
    rewards = rng.choice([-1, 0.1, 1], n_updates)

    state = fitted(BUILT_IN[name].build().learner, rows, rewards)

    gram, root = np.eye(n_features) + rows.T @ rows, state["root"][..., 0]
    np.testing.assert_allclose(state["weights"][:, 0], np.linalg.solve(gram, rows.T @ rewards), atol=1e-8)
    np.testing.assert_allclose(root.T @ root, np.linalg.inv(gram), atol=1e-8)


def test_untrained_linucb_scores_a_unit_vector_by_its_prior():
    learner = LinUCB(alpha=1, ridge=4)
    assert choices(learner, learner.start(2, 1), np.array([[0.6, 0.8]])).score == pytest.approx([0.5])


def test_linucb_picks_the_highest_upper_bound():
    rng, learner = np.random.default_rng(0), LinUCB(alpha=2, ridge=3)
    rows, rewards, candidates = rng.normal(size=(9, 4)), rng.normal(size=9), rng.normal(size=(8, 4))
    inverse = np.linalg.inv(3 * np.eye(4) + rows.T @ rows)
    bounds = candidates @ inverse @ rows.T @ rewards + 2 * np.diag(candidates @ inverse @ candidates.T) ** 0.5

    choice = choices(learner, fitted(learner, rows, rewards), candidates)

    assert (choice.position[0], choice.score[0]) == (bounds.argmax(), pytest.approx(bounds.max()))


def test_thompson_scores_follow_the_posterior():
    rng, learner = np.random.default_rng(0), Thompson(alpha=0.5)
    rows, rewards, candidate = rng.normal(size=(9, 5)) + 1, rng.normal(size=9), rng.normal(size=5)
    inverse = np.linalg.inv(np.eye(5) + rows.T @ rows)
    deviation = 0.5 * np.sqrt(candidate @ inverse @ candidate)

    scores = choices(learner, fitted(learner, rows, rewards), candidate[np.newaxis], 40_000).score

    assert scores.mean() == pytest.approx(candidate @ inverse @ rows.T @ rewards, abs=4 * deviation / 200)
    assert scores.std() == pytest.approx(deviation, rel=0.02)


def test_egreedy_gives_the_best_of_eight_0_9125_and_the_others_0_0125():
    learner = EpsilonGreedy(epsilon=0.1)
    choice = choices(learner, fitted(learner, np.ones((1, 1)), [1.0]), np.arange(8.0)[:, np.newaxis], 2000)
    assert set(choice.position) == set(range(8))
    np.testing.assert_allclose(choice.propensity, np.where(choice.position == 7, 0.9125, 0.0125))
