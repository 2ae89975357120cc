import numpy as np
import pytest

from policies.algorithms.catalog import BUILT_IN
from tests.harness.engine import assert_same_arrays, config_of, played, simulation_of

EVERY_POLICY = config_of(*BUILT_IN, n_users=60, scenario="drift")


def events_of(name, *policies, **fields):
    events = played(config_of(*policies, n_users=40, **fields)).events
    return {
        field: array[policies.index(name)]
        if field in ("position", "band", "dwell_ms", "propensity")
        else array
        for field, array in events.arrays().items()
    }


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_policys_events_do_not_depend_on_the_others_or_their_order(name):
    alone = events_of(name, name)
    assert_same_arrays(events_of(name, *BUILT_IN), alone)
    assert_same_arrays(events_of(name, *reversed(BUILT_IN)), alone)


def test_another_seed_gives_other_events():
    first, second = (events_of("random", "random", seed=seed) for seed in (1, 2))
    assert [name for name in first if np.array_equal(first[name], second[name])] == ["propensity"]


def test_a_copy_explores_on_its_own_and_the_same_tip_gets_the_same_reaction():
    events = played(config_of("random", "random@copy", n_users=200)).events
    same_tip = events.position[0] == events.position[1]
    assert same_tip.mean() == pytest.approx(1 / 8, abs=0.02)
    for reactions in (events.band, events.dwell_ms):
        np.testing.assert_array_equal(reactions[0][same_tip], reactions[1][same_tip])


@pytest.mark.parametrize("users", [[0], [59], range(20, 33)])
def test_any_users_can_be_replayed_alone(users):
    whole = {name: array[..., users] for name, array in played(EVERY_POLICY).events.arrays().items()}
    assert_same_arrays(played(EVERY_POLICY, users).events.arrays(), whole)


def test_a_restored_simulation_goes_on_as_if_it_had_never_stopped():
    stopped, resumed, straight = (
        simulation_of(EVERY_POLICY),
        simulation_of(EVERY_POLICY),
        played(EVERY_POLICY),
    )
    stopped.advance(7)
    resumed.restore(stopped.save())
    assert resumed.rounds_done == 7
    resumed.advance()
    assert_same_arrays(resumed.events.arrays(), straight.events.arrays())
    np.testing.assert_array_equal(resumed.regret, straight.regret)
    np.testing.assert_array_equal(resumed.random_regret, straight.random_regret)


def test_a_wave_can_be_chosen_now_and_judged_later():
    config = config_of("oracle", "random", "linucb-v1", n_users=30, n_rounds=6, scenario="drift")
    chooser, later, straight = simulation_of(config), simulation_of(config), played(config)
    for round_ in range(6):
        chooser.choose(chooser.world.scene(round_))
    later.restore(chooser.save())
    for round_ in range(6):
        later.judge_and_learn(later.world.scene(round_))

    assert later.finished
    np.testing.assert_array_equal(later.events.band[:2], straight.events.band[:2])
    np.testing.assert_array_equal(later.regret[:2], straight.regret[:2])
    # A learner gets no rewards within a wave, and all of them after it.
    assert (later.events.position[2] != straight.events.position[2]).any()
    assert later.states[2]["weights"].any(axis=0).all()
