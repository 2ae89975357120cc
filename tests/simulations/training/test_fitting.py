import numpy as np
import pytest

from oo_admin.errors import InvalidInput
from policies.algorithms.feature_list import DEFAULT_FEATURES
from policies.algorithms.origin import Role, role_of, user_key
from simulations.training.fitting import sample as sampling
from simulations.training.fitting.inputs import Inputs
from simulations.training.fitting.sample import Sample
from simulations.training.fitting.training import train
from simulations.training.fitting.wording import NO_TASTE

INPUTS = Inputs(DEFAULT_FEATURES, ("bias", "priority", "overdue"))
TWO_KINDS = np.array([[0.0, 1.0, 0.0], [0.5, -1.0, 0.0]])


def planted(n_users=600, n_tips=30, kinds=TWO_KINDS, noise=lambda generator, n: generator.normal(0, 0.5, n)):
    """Ids, terms and rewards, by user. Seven users in ten are of the first kind."""
    generator, n = np.random.default_rng(0), n_users * n_tips
    users = np.arange(n_users).repeat(n_tips)
    values = np.array([np.ones(n), generator.random(n), generator.random(n) < 0.3])
    rewards = (kinds[(users % 10 >= 7) % len(kinds)] * values.T).sum(axis=1) + noise(generator, n)
    return np.array([f"p{user}" for user in users]), values, rewards


def sample_from(users, values, rewards, chunk=10**9):
    sample = Sample(INPUTS.terms)
    for start in range(0, len(users), chunk):
        rows = np.arange(len(users))[start : start + chunk]
        ids, places, counts = np.unique(users[rows], return_inverse=True, return_counts=True)
        if len(rows := rows[sample.meet(ids, counts)[places]]):
            sample.add(users[rows], values[:, rows], rewards[rows])
    return sample


def trained(*data):
    return train(INPUTS, sample_from(*data))


def test_planted_kinds_are_found_and_put_into_words():
    report = trained(*planted())
    np.testing.assert_allclose(report.prior.shares, [0.7, 0.3], atol=0.05)
    np.testing.assert_allclose(report.prior.means, TWO_KINDS, atol=0.08)
    assert report.prior.noise_variance == pytest.approx(0.25, rel=0.05)
    descriptions = [kind.description for kind in report.prior.kinds]
    assert descriptions == ["Welcomes urgent tasks.", "Dislikes urgent tasks."]
    assert report.held_out.gain_low > 0
    assert report.caveats == ()


@pytest.mark.parametrize(
    "noise",
    [
        lambda generator, n: generator.normal(0, 0.5, n),
        lambda generator, n: generator.lognormal(0, 1.5, n),
        lambda generator, n: generator.standard_t(2, n),
        lambda generator, n: 1.0 * (generator.random(n) < 0.02),
    ],
    ids=["normal", "skewed", "outliers", "rare"],
)
def test_noise_alone_gives_one_kind_with_no_taste(noise):
    report = trained(*planted(kinds=np.zeros((1, 3)), noise=noise))
    assert [kind.description for kind in report.prior.kinds] == [NO_TASTE]


def test_held_out_users_never_shape_the_prior():
    users, values, rewards = planted(200)
    held_out = np.array([role_of(user_key(user)) is Role.HELD_OUT for user in users])
    ours, changed = trained(users, values, rewards), trained(users, values, np.where(held_out, 9, rewards))
    assert changed.prior == ours.prior
    assert changed.held_out.error > 2 * ours.held_out.error


def test_a_full_sample_keeps_the_same_users_however_the_data_is_cut(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_USERS", 100)
    data = planted(400, 5)
    order = np.argsort(np.arange(2000) % 5, kind="stable")
    whole, cut = sample_from(*data), sample_from(*(each[..., order] for each in data), chunk=77)
    assert (cut.n_users, cut.n_rewards, cut.count(*Role)) == (400, 2000, 100)
    np.testing.assert_allclose(cut.sums(*Role).moments, whole.sums(*Role).moments)


def test_little_data_gives_a_wider_prior_and_says_so():
    few, many = trained(*planted(60, 3, TWO_KINDS[:1])), trained(*planted(kinds=TWO_KINDS[:1]))
    assert np.trace(few.prior.covariance) > 2 * np.trace(many.prior.covariance)
    assert any("the prior is wide" in caveat for caveat in few.caveats)


@pytest.mark.parametrize(
    ("n_users", "change", "cause"),
    [
        (49, lambda rewards: rewards, "at least 50 users, and there are 49"),
        (100, lambda rewards: np.full_like(rewards, 0.1), "Every reward that would be fitted is 0.1"),
        (100, lambda rewards: 1.0 * (np.arange(len(rewards)) < 200), "ever had a reward other than 0"),
        (100, lambda rewards: np.append(rewards[1:], np.nan), "A reward is missing"),
    ],
)
def test_data_that_cannot_train_a_prior_is_refused(n_users, change, cause):
    users, values, rewards = planted(n_users)
    with pytest.raises(InvalidInput, match=cause):
        trained(users, values, change(rewards))


@pytest.mark.parametrize("n_users", [300, 600, 1000, 1500])
def test_users_who_are_all_alike_are_of_one_kind(n_users):
    assert len(trained(*planted(n_users, 10, TWO_KINDS[:1])).prior.kinds) == 1
