"""What every algorithm promises, on every feature set."""

import copy

import numpy as np
import pytest
from scipy import stats

from policies.algorithms.algorithm import Learner
from policies.algorithms.catalog import ALGORITHMS, BUILT_IN, LATER_BUILT_IN, PolicySpec
from policies.algorithms.features import FEATURE_SETS
from policies.algorithms.rule_text import parse_playbook
from policies.algorithms.situation import Situation
from simulations.engine.draws import Draws
from tests.harness.training import small_trained_policy, varied

SPECS = [
    PolicySpec(name=f"{name} on {features}", algorithm=name, feature_set=features)
    for name, algorithm in ALGORITHMS.items()
    for features in (FEATURE_SETS if issubclass(algorithm, Learner) else [None])
]
_RULES = parse_playbook("avoid overdue tasks of priority 1–2\nfrom 09:00, avoid priority 4")
SPECS += [BUILT_IN[name].with_rules(_RULES, f"{name} with rules") for name in ("egreedy-v1", "random")]
SPECS += [*LATER_BUILT_IN.values(), varied(small_trained_policy(), epsilon=0.2, forgetting=0.02)]
EVERYONE = np.arange(40)


@pytest.fixture(params=SPECS, ids=lambda spec: spec.name)
def policy(request):
    return request.param.build()


def moment(round_, users):
    """A situation, a mask and rewards. Few kinds of task make ties common."""
    rng = np.random.default_rng(round_)
    shape = (8, len(EVERYONE))
    eligible = rng.random(shape) < 0.6
    eligible[rng.integers(8, size=shape[1]), EVERYONE] = True
    fields = (
        rng.integers(24, size=shape[1]),
        rng.integers(7, size=shape[1]),
        rng.integers(1, 5, shape),
        rng.random(shape) < 0.3,
        rng.choice([0.0, 45.0], shape),
    )
    rewards = rng.choice([-1, 0.1, 1], shape)
    memory = {"times_shown": rng.integers(3, size=shape)[:, users]}
    situation = Situation(*(field[..., users] for field in fields), features=memory)
    return situation, eligible[:, users], rewards[:, users]


def train(policy, users, n_rounds):
    state, positions = policy.start(len(users)), []
    for round_ in range(n_rounds):
        situation, eligible, rewards = moment(round_, users)
        choice = policy.choose(state, situation, eligible, Draws(0, "test", users).noise(round_))
        reward = rewards[choice.position, np.arange(len(users))]
        assert policy.learn(state, situation, choice.position, reward, choice.ok).all()
        positions.append(choice.position)
    return state, np.array(positions)


def test_only_eligible_candidates_are_picked(policy):
    for round_, position in enumerate(train(policy, EVERYONE, 30)[1]):
        assert moment(round_, EVERYONE)[1][position, EVERYONE].all()


def test_a_user_alone_gets_the_same_tips_as_in_a_batch(policy):
    together = train(policy, EVERYONE, 30)[1]
    for user in (0, 17, 39):
        np.testing.assert_array_equal(train(policy, np.array([user]), 30)[1][:, 0], together[:, user])


def test_state_changes_only_by_learning_and_only_for_users_marked_ok(policy):
    state = train(policy, EVERYONE, 5)[0]
    before = copy.deepcopy(state)
    situation, eligible, _ = moment(5, EVERYONE)
    ok = EVERYONE % 2 == 0
    choice = policy.choose(state, situation, eligible, Draws(0, "test", EVERYONE).noise(5))

    learned = policy.learn(state, situation, choice.position, np.where(ok, 0.6, np.nan), ok)

    np.testing.assert_array_equal(learned, ok)
    for name, array in state.items():
        np.testing.assert_array_equal(array[..., ~ok], before[name][..., ~ok])
        assert np.isfinite(array).all()
        assert (array[..., ok] != before[name][..., ok]).any()


@pytest.mark.parametrize("n_rounds", [0, 6])
def test_a_stated_propensity_is_how_often_the_tip_is_picked(policy, n_rounds):
    clones = np.full(4000, 3)
    state = {name: array[..., clones] for name, array in train(policy, EVERYONE, n_rounds)[0].items()}
    situation, eligible, _ = moment(n_rounds, clones)
    choice = policy.choose(state, situation, eligible, Draws(1, "test", np.arange(len(clones))).noise(0))

    if np.isnan(choice.propensity).any():
        assert np.isnan(choice.propensity).all()
        return
    for position in np.unique(choice.position):
        stated = choice.propensity[choice.position == position]
        assert np.ptp(stated) == 0
        assert stats.binomtest(len(stated), len(clones), stated[0]).pvalue > 1e-4


def test_eight_tied_candidates_are_picked_evenly(policy):
    clones = np.full(4000, 3)
    state = {name: array[..., clones] for name, array in train(policy, EVERYONE, 6)[0].items()}
    one = moment(6, clones)[0]
    same = Situation(
        one.hour,
        one.weekday,
        one.priority[[0] * 8],
        one.overdue[[0] * 8],
        one.age_days[[0] * 8],
        features={name: each[[0] * 8] for name, each in one.features.items()},
    )
    noise = Draws(2, "test", np.arange(len(clones))).noise(0)

    choice = policy.choose(state, same, np.ones((8, len(clones)), bool), noise)

    assert stats.chisquare(np.bincount(choice.position, minlength=8)).pvalue > 1e-3
