import numpy as np
import pytest
from scipy import special, stats

from policies.algorithms.rewards import Action
from simulations.engine.rule_judge import RuleJudge
from simulations.engine.world import World
from simulations.records.scenario import TERMS, Persona
from simulations.scenarios.shipped import shipped_scenarios

N_USERS = 30_000


def world_of(scenario="default", n_users=N_USERS, **persona):
    scenario = shipped_scenarios()[scenario]
    if persona:
        scenario = scenario.model_copy(update={"personas": (Persona(name="Only", **persona),)})
    return World(scenario, 0, np.arange(n_users), 10, 3)


def assert_sampling_agrees_with_the_forecast(world, round_):
    judge, scene, table = RuleJudge(world), world.scene(round_), world.scenario.rewards
    every_tip = np.arange(world.tasks_per_round)[:, np.newaxis].repeat(N_USERS, axis=1)
    forecast, reactions = judge.forecast(scene), judge.react(scene, every_tip, every_tip >= 0)
    assert reactions.dwell_ms.min() >= 0
    for sampled, expected in [
        (table.values[table.bands(reactions.action, reactions.dwell_ms)], forecast.reward),
        (reactions.action == Action.DONE, forecast.done),
        (reactions.action == Action.SNOOZE, forecast.snooze),
    ]:
        # Weighting by the forecast catches errors that cancel in the mean.
        for weight in (1, expected - expected.mean()):
            errors = ((sampled - expected) * weight).mean(axis=0)
            assert abs(errors.mean()) <= 4 * stats.sem(errors) + 1e-6


@pytest.mark.parametrize("round_", [0, 9])
@pytest.mark.parametrize(
    "scenario", [name for name, each in shipped_scenarios().items() if not each.remembers]
)
def test_mean_sampled_reward_agrees_with_expected_reward(scenario, round_):
    assert_sampling_agrees_with_the_forecast(world_of(scenario), round_)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("signs", [[1], [-1], [1, -1]])
@pytest.mark.parametrize(("median", "spread"), [(0.1, 0.05), (36_000, 3)])
def test_the_closed_form_holds_at_the_most_extreme_coefficients(signs, median, spread):
    terms = dict(zip(TERMS, np.resize(signs, len(TERMS)) * 20.0, strict=True))
    preferences = {"done": terms, "snooze": terms, "dwell": terms}
    world = world_of(variation=3, dwell_median_seconds=median, dwell_spread=spread, preferences=preferences)
    assert_sampling_agrees_with_the_forecast(world, 0)


def test_the_forecast_follows_planted_coefficients():
    preferences = {
        "done": {"bias": -1, "evening*priority": 2, "morning*fresh": 1},
        "snooze": {"weekend*overdue": 1.5},
        "dwell": {"age": -2},
    }
    world = world_of(n_users=500, variation=0, preferences=preferences)
    scene = world.scene(0)
    now = scene.situation
    done = special.expit(
        -1 + 2 * (now.hour >= 18) * (now.priority - 1) / 3 + (now.hour < 12) * (now.age_days < 2)
    )
    snooze = (1 - done) * special.expit(1.5 * (now.weekday >= 5) * now.overdue)
    dwell = stats.fisk(c=2, scale=60_000 * np.exp(-2 * np.minimum(now.age_days, 30) / 30))
    shares = np.diff([dwell.cdf(edge) for edge in (0, 15_000, 120_001, 600_001, np.inf)], axis=0)
    reward = done * np.tensordot([-0.3, 1, 0.6, 0.3], shares, 1) + 0.1 * snooze - (1 - done - snooze)

    np.testing.assert_allclose(RuleJudge(world).expected_rewards(scene), reward, atol=1e-5)


def test_drift_leaves_default_exactly_halfway():
    worlds = [world_of(name, 100) for name in ("default", "drift")]
    same = [
        np.array_equal(*(RuleJudge(world).expected_rewards(world.scene(round_)) for world in worlds))
        for round_ in range(10)
    ]
    assert same == [True] * 5 + [False] * 5


def test_users_of_one_persona_vary_by_the_stated_amount():
    world = world_of(variation=0.4)
    log_odds = special.logit(RuleJudge(world).forecast(world.scene(0)).done[0])
    assert log_odds.std() == pytest.approx(0.4, rel=0.02)
