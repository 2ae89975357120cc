import numpy as np
import pytest
from scipy import special, stats

from policies.algorithms.catalog import PolicySpec
from policies.algorithms.validation import checked_settings
from simulations.engine.rule_judge import RuleJudge
from simulations.engine.world import World
from simulations.records.event_rows import all_event_rows
from simulations.records.events import Events
from simulations.scenarios.shipped import shipped_scenarios
from tests.harness.engine import assert_same_arrays, config_of, played, result_from, simulation_of
from tests.harness.scenarios import scenario_with

EXAMPLES = ("commute", "notifications")
COMMUTE, NOTIFICATIONS = (shipped_scenarios()[name] for name in EXAMPLES)
RARE = 1e-4


def world_of(scenario, users=range(20_000), seed=0, n_tasks=3):
    return World(scenario, seed, np.array(users), 10, n_tasks)


def with_learner(config, terms):
    spec = PolicySpec(name="reader", algorithm="linucb", terms=terms, features=config.scenario.declared)
    return config.model_copy(update={"policies": (*config.policies, checked_settings(spec))})


def assert_in_proportion(values, weights):
    counts = np.bincount(values.ravel(), minlength=len(weights))
    assert stats.chisquare(counts, np.array(weights) / sum(weights) * values.size).pvalue > RARE


def test_draws_match_their_declared_distributions():
    world = world_of(COMMUTE)
    values = world.scene(3).situation.features
    assert_in_proportion(values["commuting"], [0.65, 0.35])
    assert_in_proportion(values["channel"], [1, 1, 2])  # call, desk, text
    assert_in_proportion(np.rint(values["effort"] * 10 - 20).astype(int), [1] * 881)
    assert_in_proportion(values["transport"][world.personas == 0], [8, 1, 1])
    assert_in_proportion(values["transport"][world.personas > 0], [1, 2, 1])


@pytest.mark.parametrize(("low", "high"), [(-1e12, 1e12), (0, 1e-9), (-0.37, 0.0123), (1e9, 1e9 + 7)])
def test_a_number_fills_its_range_evenly_and_a_personas_its_part(low, high):
    middle = (low + high) / 2
    scenario = scenario_with(
        features={"x": {"of": "user", "low": low, "high": high}},
        personas=[{"name": "All"}, {"name": "Upper", "features": {"x": {"low": middle, "high": high}}}]
        if high > 1e-9
        else [{"name": "All"}],
    )
    world = world_of(scenario)
    drawn = world.scene(0).situation.features["x"]
    for persona, least in enumerate((low, middle)[: len(scenario.personas)]):
        shares = (drawn[world.personas == persona] - least) / (high - least)
        assert 0 <= shares.min() < 0.01
        assert 0.99 < shares.max() <= 1
        assert stats.kstest(shares, "uniform").statistic < 0.03


def test_what_has_no_chance_is_never_drawn():
    features = {
        "never": {"of": "context", "share": 0},
        "always": {"of": "task", "share": 1},
        "level": {"of": "task", "levels": {"a": 0, "b": 1, "c": 0}},
    }
    values = world_of(scenario_with(features=features)).scene(0).situation.features
    assert {name: np.unique(each).tolist() for name, each in values.items()} == {
        "never": [False],
        "always": [True],
        "level": [1],
    }


def test_only_a_user_feature_stays_and_draws_are_independent():
    coin = {"share": 0.5}
    features = {"a": coin | {"of": "context"}, "b": coin | {"of": "context"}, "t": coin | {"of": "task"}}
    world = world_of(scenario_with(features=features | {"u": coin | {"of": "user"}}))
    first, second = (world.scene(round_).situation.features for round_ in (0, 1))
    np.testing.assert_array_equal(first["u"], second["u"])
    other_seed = world_of(world.scenario, seed=1).scene(0).situation.features
    rows = [first["a"], first["b"], first["u"], *first["t"], second["a"], *second["t"], other_seed["a"]]
    correlations = np.corrcoef([*rows, world.personas])
    assert np.abs(correlations - np.eye(len(correlations))).max() < 4.5 / np.sqrt(20_000)


@pytest.mark.parametrize("name", COMMUTE.features)
def test_a_draw_depends_on_no_other_feature_user_or_number_of_tasks(name):
    personas = [
        {"name": each.name, "weight": each.weight, "features": each.features if name in each.features else {}}
        for each in COMMUTE.personas
    ]
    alone = scenario_with(features={name: COMMUTE.features[name]}, personas=personas)
    whole = world_of(COMMUTE, range(300), n_tasks=8).scene(7).situation.features[name][..., 250:]
    part = world_of(alone, range(250, 300)).scene(7).situation.features[name]
    np.testing.assert_array_equal(part, whole[:3] if whole.ndim == 2 else whole)


def test_declaring_features_that_nobody_responds_to_changes_no_event():
    before, after = (
        played(
            config_of("linucb-v1", "oracle", scenario=scenario_with(features=features), n_users=30)
        ).events.arrays()
        for features in ({}, COMMUTE.features)
    )
    assert_same_arrays({name: after[name] for name in before}, before)


@pytest.mark.parametrize("name", EXAMPLES)
def test_users_replay_alone_and_events_survive_a_pause_and_storage(name):
    config = config_of("random", "oracle", scenario=name, n_users=40, n_rounds=8, history_rounds=2)
    config = with_learner(
        config, ("bias", "commuting*effort") if name == "commute" else ("bias", "tone=urgent")
    )
    events = played(config).events
    part = {field: array[..., 11:19] for field, array in events.arrays().items()}
    assert_same_arrays(played(config, range(11, 19)).events.arrays(), part)
    assert_same_arrays(Events.from_parquet(events.to_parquet(), 40).arrays(), events.arrays())
    stopped, resumed = simulation_of(config), simulation_of(config)
    stopped.advance(5)
    resumed.restore(stopped.save())
    resumed.advance()
    assert_same_arrays(resumed.events.arrays(), events.arrays())


def reward_from(done_odds, snooze_odds, log_stretch):
    done = special.expit(done_odds)
    snooze = (1 - done) * special.expit(snooze_odds)
    dwell = stats.fisk(c=2, scale=60_000 * np.exp(log_stretch))
    shares = np.diff([dwell.cdf(edge) for edge in (0, 15_000, 120_001, 600_001, np.inf)], axis=0)
    return done * np.tensordot([-0.3, 1, 0.6, 0.3], shares, 1) + 0.1 * snooze - (1 - done - snooze)


def driver(now):
    commuting, effort = now.features["commuting"], (now.features["effort"] - 2) / 88
    on_the_road = np.array([2.4, -2.5, -1.5])[now.features["channel"]] - 3 * effort
    done = -0.6 + 0.8 * (now.priority - 1) / 3 + 1.2 * effort + commuting * on_the_road
    return reward_from(done, 1.0 * commuting, 0.8 * effort)


def casual_user(now):
    tone, emoji, words = np.array([[1, 0, -1.2, -1.2, 0, 1], [1, 0, 0, 1, 0, 0], [8, 5, 10, 14, 38, 30]])[
        ..., None
    ]
    guidance = np.outer(np.arange(6) == 5, now.features["new_user"])
    done = -0.6 + tone + 0.6 * emoji - 0.8 * (words - 4) / 36 + 2 * guidance
    return reward_from(done, -1.0 * (tone < 0), np.zeros(done.shape))


@pytest.mark.parametrize(
    ("scenario", "persona", "direct"), [(COMMUTE, 0, driver), (NOTIFICATIONS, 2, casual_user)]
)
def test_expected_reward_the_oracle_and_regret_agree_with_a_direct_calculation(scenario, persona, direct):
    exact = scenario.personas[persona].model_copy(update={"variation": 0})
    scenario = scenario.model_copy(update={"personas": (exact,)})
    simulation = played(config_of("random", "oracle", scenario=scenario, n_users=200, n_rounds=3))
    for round_ in range(3):
        scene = simulation.world.scene(round_)
        expected = direct(scene.situation)
        np.testing.assert_allclose(simulation.judge.expected_rewards(scene), expected, atol=1e-5)
        forgone = expected.max(axis=0) - np.take_along_axis(
            expected, simulation.events.position[:, round_], 0
        )
        np.testing.assert_allclose(simulation.regret[:, round_], forgone, atol=1e-5)
        assert forgone[1].max() < 1e-5 < forgone[0].mean()


def test_users_vary_around_a_coefficient_on_a_declared_term():
    persona = {"name": "One", "variation": 0.25, "preferences": {"done": {"x": 2}}}
    world = world_of(
        scenario_with(features={"x": {"of": "task", "share": 0.5}}, personas=[persona]), n_tasks=2
    )
    scene = world.scene(0)
    x, odds = scene.situation.features["x"], special.logit(RuleJudge(world).forecast(scene).done)
    slopes = (odds[0] - odds[1])[x[0] & ~x[1]]
    assert (slopes.mean(), slopes.std()) == pytest.approx((2, 0.5), abs=0.03)


def test_a_catalogues_events_name_the_action_and_carry_its_attributes():
    config = config_of("random", scenario="notifications", n_users=10, tasks_per_round=2)
    (table,) = all_event_rows(config, range(10), played(config).events)
    assert "priority" not in table.column_names
    actions = {action.name: action.values for action in NOTIFICATIONS.actions}
    assert set(table["tip_content"].to_pylist()) == set(actions)
    for row in table.to_pylist():
        assert actions[row["tip_content"]].items() <= row["features"].items()


def test_where_only_a_product_matters_only_a_policy_that_reads_it_closes_the_gap():
    scenario = scenario_with(
        features={
            "commuting": {"of": "context", "share": 0.5},
            "effort": {"of": "task", "low": 2, "high": 90},
        },
        personas=[{"name": "Commuter", "preferences": {"done": {"bias": 1.5, "commuting*effort": -5}}}],
    )
    config = config_of("random", "linucb-v1", "oracle", scenario=scenario, n_users=500, n_rounds=100)
    result = result_from(with_learner(config, ("bias", "commuting*effort")))
    closed = {policy.name: policy.gap_closed for policy in result.policies}
    print(closed)
    assert closed["reader"] > 0.75
    assert abs(closed["linucb-v1"]) < 0.03
