import numpy as np
import pytest
from scipy import special, stats

from policies.algorithms.linucb import LinUCB
from policies.algorithms.origin import Origin, Role, Simulated, role_of, user_key
from policies.algorithms.prior import Kind, Prior
from policies.algorithms.trained import Trained, resemblance

PRIOR = Prior(
    terms=("bias", "priority", "overdue"),
    main_terms=("bias", "priority", "overdue"),
    kinds=(Kind(share=0.7, weights=(0.1, 0.8, -0.3)), Kind(share=0.3, weights=(0.4, -0.6, 0.5))),
    covariance=((0.05, 0.01, 0), (0.01, 0.08, -0.02), (0, -0.02, 0.04)),
    noise_variance=0.4,
)


def stream(weights, n, seed=0):
    generator = np.random.default_rng(seed)
    values = np.column_stack([np.ones(n), generator.random(n), generator.random(n) < 0.3])
    return values, values @ weights + generator.normal(0, 0.6, n)


def taught(learner, values, rewards):
    state = learner.start(values.shape[1], 1)
    for row, reward in zip(values, rewards, strict=True):
        learner.learn(state, row[:, np.newaxis], np.array([reward]), np.ones(1, bool))
    return state


def solved_means(values, rewards):
    before = np.linalg.inv(PRIOR.covariance)
    precision = before + values.T @ values / PRIOR.noise_variance
    moments = values.T @ rewards / PRIOR.noise_variance
    return np.array([np.linalg.solve(precision, before @ mean + moments) for mean in PRIOR.means])


def test_the_updates_agree_with_a_direct_bayesian_solve():
    values, rewards = stream([0.3, 0.1, 0.1], 25)
    state = taught(Trained(widening=0).starting_from(PRIOR), values, rewards)

    spread = values @ PRIOR.covariance @ values.T + PRIOR.noise_variance * np.eye(len(values))
    evidence = [stats.multivariate_normal(values @ mean, spread).logpdf(rewards) for mean in PRIOR.means]
    shares = special.softmax(np.log(PRIOR.shares) + evidence)
    assert 0.01 < shares[0] < 0.99
    np.testing.assert_allclose(resemblance(PRIOR, state)[:, 0], shares, rtol=1e-9)
    np.testing.assert_allclose(state["weights"][:, 0], shares @ solved_means(values, rewards), rtol=1e-9)


@pytest.mark.study
@pytest.mark.parametrize("forgetting", [0, 0.02])
def test_it_stays_stable_over_100_000_rewards(forgetting):
    truth = [0.4, -0.6, 0.5]
    values, rewards = stream(truth, 100_000)
    state = taught(Trained(forgetting=forgetting).starting_from(PRIOR), values, rewards)
    assert all(np.isfinite(each).all() for each in state.values())
    np.testing.assert_allclose(state["weights"][:, 0], truth, atol=0.4 if forgetting else 0.02)
    if not forgetting:
        np.testing.assert_allclose(state["means"][:2, :, 0], solved_means(values, rewards), atol=1e-9)


def test_someone_unlike_every_kind_is_learned_as_a_stranger():
    truth = [-1.0, 2.0, 2.0]
    state = taught(Trained().starting_from(PRIOR), *stream(truth, 100))
    assert resemblance(PRIOR, state).sum() < 0.01
    np.testing.assert_allclose(state["weights"][:, 0], truth, atol=0.5)


@pytest.mark.parametrize(
    "learner",
    [lambda rate: Trained(forgetting=rate).starting_from(PRIOR), lambda rate: LinUCB(forgetting=rate)],
)
def test_forgetting_follows_a_user_who_changes(learner):
    def weight_of_priority(rate):
        """The mean of 50 users, since one who forgets is known only roughly."""
        own, generator = learner(rate), np.random.default_rng(0)
        state = own.start(3, 50)
        for weights in [PRIOR.means[0]] * 500 + [PRIOR.means[1]] * 150:
            values, rewards = stream(weights, 50, generator)
            own.learn(state, values.T, rewards, np.ones(50, bool))
        return state["weights"][1].mean()

    assert weight_of_priority(0.02) < 0 < weight_of_priority(0)


def test_who_is_held_out_is_pinned_and_one_in_five():
    held_out = [number for number in range(5000) if role_of(user_key(f"u{number}")) is Role.HELD_OUT]
    assert held_out[:6] == [4, 14, 15, 18, 29, 42]
    assert 900 < len(held_out) < 1100


def test_a_simulated_origin_has_seen_only_its_own_users():
    run = Simulated(scenario="default", tastes=(), seed=1, n_users=100)
    simulated, real = Origin(description="", simulated=run), Origin(description="")
    users = [f"u{number}" for number in range(200)] + [f"ada{number}" for number in range(20)]
    seen = [user for user in users if real.may_have_seen(user)]
    assert [user for user in users if simulated.may_have_seen(user)] == [u for u in seen if u in users[:100]]
