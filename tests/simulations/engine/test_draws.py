import numpy as np
from scipy import stats

from simulations.engine.draws import Draws

USERS = np.arange(50_000)


def test_draws_are_uniform_and_uncorrelated_along_every_part_of_their_address():
    draws = Draws(0, "a", USERS)
    streams = np.concatenate(
        [
            draws.uniform(0, 3),
            draws.uniform(1, 2),
            draws.uniform(9999, 1),
            (draws.shorts(2, 5) + 0.5) / 2**16,
            Draws(0, "a", USERS + 1).uniform(0, 2),
            Draws(0, "b", USERS).uniform(0, 1),
            Draws(1, "a", USERS).uniform(0, 1),
            Draws(0, "a", USERS, sample=1).uniform(0, 1),
        ]
    )
    assert 0 < streams.min() < streams.max() < 1
    assert min(stats.kstest(stream, "uniform").pvalue for stream in streams) > 1e-4
    assert abs(np.corrcoef(streams) - np.eye(len(streams))).max() < 4.5 / np.sqrt(len(USERS))


def test_one_user_is_uniform_and_uncorrelated_over_rounds():
    draws = Draws(0, "a", USERS[:1])
    series = np.array([draws.uniform(round_, 1)[0, 0] for round_ in range(5000)])
    assert stats.kstest(series, "uniform").pvalue > 1e-3
    assert stats.pearsonr(series[1:], series[:-1]).pvalue > 1e-3


def test_noise_never_hands_out_a_slot_twice():
    draws = Draws(0, "a", USERS[:9])
    noise = draws.noise(4)
    np.testing.assert_array_equal(np.concatenate([noise(2), noise(3)]), draws.uniform(4, 5))
