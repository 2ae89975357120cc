import numpy as np
import pytest
from pydantic import ValidationError

from simulations.tuning.cycle.config import UserSet
from simulations.tuning.cycle.contrasts import contrast
from simulations.tuning.cycle.rollouts import Rollouts, n_pieces, roll_out
from simulations.tuning.cycle.rule_subject import RuleSubject
from tests.simulations.tuning.cycle.setups import config_of


def rolled(config):
    pieces = (roll_out(config, RuleSubject(config.policy), piece) for piece in range(n_pieces(config)))
    return Rollouts.joined([Rollouts.from_bytes(piece.to_bytes()) for piece in pieces])


def test_no_two_sets_or_blocks_share_a_user_with_each_other_or_with_a_run():
    users = [config_of(block=block).users(which) for block in (0, 1, 2**31 - 1) for which in UserSet]
    assert len(np.unique(users)) == 9 * 200
    assert np.min(users) > 1_000_000


def test_training_that_would_not_fit_in_memory_is_refused():
    with pytest.raises(ValidationError, match="at most 2,155 training users"):
        config_of(n_users=5000, n_rounds=200, tasks_per_round=100, n_samples=16)


def test_a_deterministic_policy_picks_differently_between_samples():
    config = config_of("priority-first", n_users=20, n_samples=2)
    first, second = (each.priority for each in contrast(config, rolled(config), ())[1].picks)
    assert (first != second).mean() > 0.4


def test_the_size_of_the_pieces_changes_nothing():
    whole, split = (rolled(config_of(n_users=9, n_samples=2, users_per_piece=size)) for size in (9, 4))
    assert whole.to_bytes() == split.to_bytes()


def test_the_widest_episodes_are_contrasted_best_against_worst():
    config = config_of(n_users=30, n_samples=4)
    rollouts = rolled(config)
    scores = config.scenario.rewards.values[rollouts.band].mean(axis=1)
    spreads = np.ptp(scores, axis=0)

    training, evidence = contrast(config, rollouts, ())

    assert [each.episode.spread for each in evidence.contrasts] == pytest.approx(sorted(spreads)[:-7:-1])
    assert (training.episodes, training.rollouts, training.contrasted) == (30, 120, 15)
    assert training.spread == pytest.approx(spreads.mean())
    assert training.pass_rate == pytest.approx(((rollouts.band >= 2).sum(axis=1) > 10).mean())
    widest = evidence.contrasts[0]
    assert np.mean([pick.reward for pick in widest.best.picks]) == pytest.approx(widest.episode.best)
    assert np.mean([pick.reward for pick in widest.worst.picks]) == pytest.approx(widest.episode.worst)
    assert [pick.hour for pick in widest.best.picks] == [pick.hour for pick in widest.worst.picks]
