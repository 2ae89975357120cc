import numpy as np
import pytest

from oo_admin.errors import InvalidInput
from policies.algorithms.catalog import BUILT_IN, MODEL, REMOTE, PolicySpec, RemoteSettings
from policies.algorithms.rewards import Action
from simulations.engine.loop import Simulation
from simulations.engine.rule_judge import RuleJudge
from simulations.engine.world import World
from simulations.experiments.core.schedule import Schedule
from simulations.experiments.core.settings import Settings
from simulations.experiments.core.state import ExperimentState
from simulations.experiments.sources import visits
from simulations.experiments.sources.simulated import SimulatedSource
from simulations.experiments.sources.simulated_config import SimulatedConfig
from simulations.experiments.sources.traits import Traits
from simulations.records.scenario import Persona, Preferences
from simulations.scenarios.shipped import shipped_scenarios

DEFAULT = shipped_scenarios()["default"]
POLICIES = tuple(BUILT_IN[name] for name in ("random", "priority-first", "linucb-v1"))
CONFIG = SimulatedConfig(policies=POLICIES, scenario=DEFAULT)
RULES = CONFIG.model_copy(update={"policies": POLICIES[:2], "visit_tips": 1})


def plan_for(config, n_visitors, seed=0):
    schedule = Schedule.fixed(n_visitors) if n_visitors else Schedule()
    return ExperimentState.start(Settings(treatments=config.treatments, schedule=schedule, seed=seed)).plan


def simulate(config, n_visitors, seed=0, round_index=0):
    return SimulatedSource(config)(round_index, plan_for(config, n_visitors, seed))


def test_outcomes_are_mostly_zero_and_otherwise_positive():
    data = simulate(CONFIG, 4000)

    assert 0.5 < np.mean(data.outcome == 0) < 0.7
    assert data.outcome.min() == 0
    assert list(data.covariates) == ["urgent_done", "overdue_done", "fresh_done", "last_active", "device"]


def test_a_round_repeats_and_the_next_meets_new_visitors():
    first, again, second = (simulate(CONFIG, 300, round_index=index) for index in (0, 0, 1))

    assert first.to_bytes() == again.to_bytes()
    assert not set(first.visitor_ids) & set(second.visitor_ids)
    assert np.mean(first.covariates["urgent_done"] == second.covariates["urgent_done"]) < 0.3


def test_a_visit_earns_its_done_tips_up_to_the_first_that_earns_nothing():
    config = CONFIG.model_copy(update={"earlier_tips": 3})
    users = np.arange(200)
    world = World(DEFAULT, 5, users, 7, 8)
    simulation = Simulation(world, RuleJudge(world), {"linucb-v1": POLICIES[2].build()})
    simulation.advance()

    def earned(bands):
        total = 0
        for band in bands:
            if band < Action.DONE or DEFAULT.rewards.values[band] <= 0:
                break
            total += DEFAULT.rewards.values[band]
        return total

    expected = [earned(bands) for bands in simulation.events.band[0, 3:].T]
    assert visits.outcomes(config, 5, users)[2] == pytest.approx(expected)


def test_each_visitor_has_the_outcome_of_the_treatment_that_they_were_given():
    plan = plan_for(CONFIG, 500)
    data = SimulatedSource(CONFIG)(0, plan)

    under_each = visits.outcomes(CONFIG, plan.seed, np.arange(500))
    given = [CONFIG.treatments.index(name) for name in data.treatment]
    assert data.outcome.tolist() == under_each[given, np.arange(500)].tolist()


def test_the_posterior_matches_how_often_each_persona_is_behind_the_traits():
    world = World(DEFAULT, 1, np.arange(100_000), 1, 8)
    traits = Traits(DEFAULT)
    posterior = traits.posterior(traits.draw(world))

    assert 0.4 < np.mean(posterior.argmax(axis=0) == world.personas) < 0.9
    for persona, chances in enumerate(posterior):
        for low in (0, 0.1, 0.3, 0.5):
            group = (chances >= low) & (chances < low + 0.2)
            error = np.sqrt(np.sum(chances[group] * (1 - chances[group])))
            assert abs(np.sum(world.personas[group] == persona) - chances[group].sum()) <= 4 * error


@pytest.mark.study
@pytest.mark.parametrize("scenario", ["default", "drift"])
def test_the_truth_is_the_average_outcome_of_visitors_with_those_traits(scenario):
    config = CONFIG.model_copy(update={"scenario": shipped_scenarios()[scenario]})
    data = simulate(config, 400_000)
    traits = data.covariates
    bands = [traits[name] // 4 for name in ("urgent_done", "overdue_done", "fresh_done")]
    _, group = np.unique(np.stack([*bands, traits["last_active"] == "evening"]), axis=1, return_inverse=True)

    misses, spread = [], []
    for name, truth in data.truth.items():
        for each in np.unique(group):
            inside = (group == each) & (data.treatment == name)
            if inside.sum() >= 500:
                seen = data.outcome[inside]
                misses.append((seen.mean() - truth[inside].mean()) / (seen.std() / np.sqrt(len(seen))))
                spread.append(truth[inside].mean())

    print(f"{len(misses)} groups, RMS {np.sqrt(np.mean(np.square(misses))):.2f} standard errors")
    assert np.ptp(spread) > 0.5
    assert np.sqrt(np.mean(np.square(misses))) < 1.3
    assert np.abs(misses).max() < 4.5


def test_where_the_tip_changes_nothing_no_policy_has_a_true_lift():
    data = simulate(RULES.model_copy(update={"scenario": shipped_scenarios()["indifferent"]}), 100)

    assert data.truth["random"].tolist() == data.truth["priority-first"].tolist()


def test_a_playbook_is_part_of_the_treatment():
    ruled = POLICIES[0].with_lines(["prefer overdue tasks"]).model_copy(update={"name": "ruled"})
    data = simulate(RULES.model_copy(update={"policies": (POLICIES[0], ruled)}), 1000)

    lift, overdue = data.truth["ruled"] - data.truth["random"], data.covariates["overdue_done"]
    assert lift[overdue >= 10].mean() > 0.05
    assert lift[overdue <= 2].mean() < 0


def test_a_scenario_with_extreme_personas_has_traits_and_a_truth():
    personas = (
        Persona(name="never", preferences=Preferences(done={"bias": -20, "age": -20}), variation=0),
        Persona(name="mornings", preferences=Preferences(done={"bias": -20, "morning": 20})),
        Persona(name="absent", weight=0),
    )
    tasks = tuple(kind.model_copy(update={"share_with_due_date": 0}) for kind in DEFAULT.tasks)
    scenario = DEFAULT.model_copy(update={"personas": personas, "tasks": tasks})
    data = simulate(RULES.model_copy(update={"scenario": scenario}), 500)

    assert not data.covariates["overdue_done"].any()
    assert data.truth["random"][data.covariates["last_active"] == "evening"].max() < 0.01
    assert data.truth["random"][data.covariates["last_active"] == "morning"].mean() > 0.05


@pytest.mark.parametrize(
    ("policy", "reason"),
    [
        (POLICIES[0], "listed twice"),
        (BUILT_IN["oracle"], "hidden persona"),
        (PolicySpec(name="talker", algorithm=MODEL), "not a local policy"),
        (PolicySpec(name="far", algorithm=REMOTE, remote=RemoteSettings(url="http://x.test")), "not a local"),
    ],
)
def test_some_policies_cannot_be_treatments(policy, reason):
    with pytest.raises(InvalidInput, match=reason):
        SimulatedConfig.checked(policies=(POLICIES[0], policy), scenario=DEFAULT)


def test_a_scenario_in_which_nothing_earns_is_refused():
    scenario = DEFAULT.model_copy(update={"rewards": DEFAULT.rewards.with_values([-1, 1, 0, 0, 0, -1])})

    with pytest.raises(InvalidInput, match="every outcome would be zero"):
        SimulatedConfig.checked(policies=POLICIES, scenario=scenario)


@pytest.mark.parametrize(
    ("change", "n_visitors", "reason"),
    [
        ({"engine_version": 0}, 10, "version 0 of the engine"),
        ({"policies": (POLICIES[0], PolicySpec(name="gone", algorithm="gone"))}, 10, "gone"),
        ({}, None, "how many visitors"),
    ],
)
def test_a_round_that_cannot_be_played_is_refused(change, n_visitors, reason):
    with pytest.raises(InvalidInput, match=reason):
        simulate(CONFIG.model_copy(update=change), n_visitors)


def test_a_plan_for_other_treatments_is_refused():
    with pytest.raises(InvalidInput, match="Must be the policies"):
        SimulatedSource(CONFIG)(0, plan_for(RULES, 10))


def test_the_tip_that_ends_a_visit_can_cost_reward():
    users, losing = np.arange(500), CONFIG.model_copy(update={"counts_last_tip": True})
    last = visits.outcomes(losing, 5, users) - visits.outcomes(CONFIG, 5, users)

    assert set(last.round(6).flat) == {-1, -0.3, 0.1, 0}
