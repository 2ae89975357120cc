"""Simulated visitors of scenarios that declare features or a catalogue."""

import numpy as np
import pytest

from oo_admin.errors import InvalidInput
from policies.algorithms.catalog import BUILT_IN, PolicySpec
from simulations.engine.world import World
from simulations.experiments.core.data import RoundData
from simulations.experiments.core.encoding import width
from simulations.experiments.core.leakage import find_leaks
from simulations.experiments.sources import declared, visits
from simulations.experiments.sources.expected import expected_outcomes
from simulations.experiments.sources.simulated_config import SimulatedConfig
from simulations.experiments.sources.traits import Traits, covariate_meanings, covariate_width
from simulations.records.scenario import Scenario
from tests.simulations.experiments.sources.test_simulated import DEFAULT, RULES, plan_for, simulate

FEATURES = {
    "commuting": {"of": "context", "share": 0.3},
    "plan": {"of": "user", "levels": {"free": 3, "2.10": 1, "<b>": 1}},
    "tenure": {"of": "user", "low": 0, "high": 50},
    "minutes": {"of": "task", "low": 1, "high": 60},
}
PERSONAS = [
    {
        "name": "planners",
        "preferences": {"done": {"bias": -1, "tenure*priority": 4, "commuting": -2}},
        "features": {"plan": {"levels": {"free": 1, "2.10": 9}}, "tenure": {"low": 10, "high": 50}},
    },
    {"name": "idlers", "preferences": {"done": {"priority": -9, "plan=free*priority": 12, "minutes": -1}}},
]
CATALOGUE = Scenario.checked(
    name="templates",
    features={"commuting": FEATURES["commuting"]},
    actions=[{"name": "short"}, {"name": "long"}],
    personas=[
        {"name": "hasty", "preferences": {"done": {"bias": -2, "action=short": 3}}},
        {"name": "thorough", "preferences": {"done": {"bias": -2, "action=long": 3, "commuting": -1}}},
    ],
)
BY_ACTION = PolicySpec.checked(
    name="by-action",
    algorithm="linucb",
    terms=["action=short", "action=long"],
    features={"action": CATALOGUE.feature_list["action"]},
)


def declaring(features=FEATURES, personas=PERSONAS, **visit):
    scenario = Scenario.checked(name="own", features=features, personas=personas, tasks=DEFAULT.tasks)
    return SimulatedConfig.checked(**dict(RULES) | {"scenario": scenario} | visit)


def test_a_scenario_that_declares_nothing_gives_what_it_gave_before_features():
    data = simulate(RULES.model_copy(update={"earlier_tips": 1}), 300)

    assert {name: column[:3].tolist() for name, column in data.covariates.items()} == {
        "urgent_done": [7, 2, 13],
        "overdue_done": [6, 3, 8],
        "fresh_done": [2, 4, 4],
        "last_active": ["morning", "evening", "afternoon"],
        "device": ["phone", "phone", "desktop"],
    }
    sums = [each.sum() for each in (data.outcome, *data.truth.values())]
    assert sums == pytest.approx([108.4, 112.4813, 124.6265], abs=0.01)


def test_features_of_the_user_and_of_the_first_tips_moment_are_covariates():
    config = declaring(earlier_tips=2)
    data = RoundData.from_bytes(simulate(config, 500).to_bytes())
    first_tip = World(config.scenario, plan_for(config, 1).seed, np.arange(500), 3, 8).scene(2).situation

    assert list(data.covariates) == list(covariate_meanings(config.scenario))
    assert list(data.covariates)[5:] == ["commuting", "plan", "tenure"]
    for name in ("commuting", "tenure"):
        assert data.covariates[name].tolist() == first_tip.value(name).tolist()
    assert (data.covariates["plan"] == "2.10").tolist() == first_tip.has_level("plan", "2.10").tolist()
    assert covariate_width(config.scenario) == sum(map(width, data.covariates.values()))


def test_the_truth_follows_the_declared_features():
    config, users = declaring(), np.arange(60_000)
    data = simulate(config, len(users))
    earned = visits.outcomes(config, plan_for(config, 1).seed, users)
    seen, truth = data.covariates, np.array(list(data.truth.values()))
    keys = np.stack([seen["commuting"], seen["plan"] == "free", seen["tenure"] > 25])
    group = np.unique(keys, axis=1, return_inverse=True)[1]

    def means(values):
        return np.bincount(group, values) / np.bincount(group)

    assert np.ptp(means(truth[1] - truth[0])) > 0.1
    assert means(truth[0]) == pytest.approx(means(earned[0]), abs=0.05)
    assert means(truth[1] - truth[0]) == pytest.approx(means(earned[1] - earned[0]), abs=0.03)


def test_a_feature_in_which_personas_differ_tells_of_the_persona():
    scenario = declaring().scenario
    world, traits = World(scenario, 1, np.arange(40_000), 1, 8), Traits(scenario)
    codes = declared.codes_at(world, 0)
    planner = traits.posterior(traits.draw(world), declared.persona_likelihoods(scenario, codes))[0]

    seen = declared.as_covariates(scenario, codes)
    assert not planner[(seen["tenure"] < 10) | (seen["plan"] == "<b>")].any()
    for level in ("free", "2.10"):
        group = seen["plan"] == level
        assert planner[group].mean() == pytest.approx(np.mean(world.personas[group] == 0), abs=0.015)


def test_traits_give_way_to_declared_features_of_their_names():
    names = ["Device", "urgent done", "overdue_done", "fresh_done", "last_active"]
    config = declaring({name: {"of": "user", "levels": ["a", "b"]} for name in names}, [{"name": "all"}])
    data = simulate(config, 100)

    assert {name: set(column) for name, column in data.covariates.items()} == {
        name: {"a", "b"} for name in names
    }
    assert data.truth["random"].shape == (100,)


def test_a_feature_that_decides_the_outcome_is_not_taken_for_a_leak():
    personas = [{"name": "all", "variation": 0, "preferences": {"done": {"bias": 10, "commuting": -20}}}]

    assert find_leaks([simulate(declaring({"commuting": FEATURES["commuting"]}, personas), 2000)]) == []


def test_a_catalogues_visitors_have_a_last_action_and_no_task_counts():
    policies = (BUILT_IN["random"], BY_ACTION)
    config = SimulatedConfig.checked(policies=policies, scenario=CATALOGUE, visit_tips=1, earlier_tips=4)
    data = simulate(config, 4000)

    assert list(data.covariates) == ["last_action", "last_active", "device", "commuting"]
    world = World(CATALOGUE, plan_for(config, 1).seed, np.arange(4000), 1, 2)
    assert np.mean((data.covariates["last_action"] == "long") == world.personas) > 0.75
    for name, truth in data.truth.items():
        assert data.outcome[data.treatment == name].mean() == pytest.approx(truth.mean(), abs=0.07)
    assert (data.truth["by-action"] - data.truth["random"]).min() > 0.05


@pytest.mark.parametrize(
    ("policy", "scenario", "reason"),
    [
        (BUILT_IN["priority-first"], CATALOGUE, "'priority-first' needs the feature.*'priority'"),
        (BY_ACTION, DEFAULT, "'by-action' needs the feature 'action', which this scenario lacks"),
    ],
)
def test_a_policy_that_reads_what_the_scenario_lacks_is_refused(policy, scenario, reason):
    with pytest.raises(InvalidInput, match=reason):
        SimulatedConfig.checked(policies=(BUILT_IN["random"], policy), scenario=scenario)


@pytest.mark.study
def test_single_visitors_true_lifts_are_near_the_mean_of_their_own_visits():
    """Without differing personas, all who share the features have one truth."""
    done = {"bias": -0.5, "tenure*priority": 3, "commuting": -2, "plan=free*priority": -3}
    config = declaring(personas=[{"name": "all", "preferences": {"done": done}}], visit_tips=4)
    users = np.arange(1_000_000)
    world = visits.world_of(config, 7, users)
    codes, earned = declared.codes_at(world, 0), visits.outcomes(config, 7, users)
    truth = expected_outcomes(config, np.ones((1, len(users))), codes)
    seen = declared.as_covariates(config.scenario, codes)
    keys = seen["commuting"] + 2 * (seen["plan"] == "free") + 4 * np.minimum(seen["tenure"] // 2, 24)
    group = keys.astype(int)
    direct = (np.bincount(group, earned[1] - earned[0]) / np.bincount(group))[group]

    error = np.sqrt(np.mean((truth[1] - truth[0] - direct) ** 2))
    print(f"RMS error {error:.3f}, of lifts with a standard deviation of {direct.std():.3f}")
    assert error < direct.std() / 5
