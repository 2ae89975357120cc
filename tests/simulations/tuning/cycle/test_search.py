import numpy as np
import pytest

from policies.algorithms.rule_text import parse_rule
from simulations.scenarios.shipped import shipped_scenarios
from simulations.tuning.cycle.config import UserSet
from simulations.tuning.cycle.forecasts import Forecaster
from simulations.tuning.cycle.gate import comparison_of, play_paired
from simulations.tuning.cycle.records import Ending
from simulations.tuning.cycle.rule_subject import RuleSubject
from simulations.tuning.cycle.tastes import learn_tastes
from tests.simulations.tuning.cycle.setups import PLANTED_RULE, adding, config_of, scenario_of, tuned


def evidence_of(config):
    proposer = adding()
    tuned(config, proposer)
    return proposer.shown[0]


def test_a_planted_rule_is_found():
    outcome = tuned(config_of(n_users=400, edit_budget=1))
    assert (outcome.accepted, outcome.after) == (True, (PLANTED_RULE,))
    assert "reward per tip" in outcome.edits[0].rationale


def test_a_rule_that_is_the_wrong_way_round_is_replaced():
    wrong = ["from 18:00, prefer overdue tasks"]
    outcome = tuned(config_of(rules=wrong, n_users=400, n_samples=16, edit_budget=1))
    assert ([edit.kind for edit in outcome.edits], outcome.after) == (["replace"], (PLANTED_RULE,))


def test_a_rule_that_only_gets_in_the_way_is_deleted():
    scenario = scenario_of(everyone={"bias": -1.5, "priority": 3})
    outcome = tuned(config_of("priority-first", ["prefer priority 1–2"], scenario, edit_budget=1))
    assert ([edit.kind for edit in outcome.edits], outcome.after) == (["delete"], ())


def test_nothing_stands_out_where_the_tip_changes_nothing():
    outcome = tuned(config_of(scenario=shipped_scenarios()["indifferent"]))
    assert outcome.ending is Ending.NOTHING_PROPOSED


def test_users_of_opposite_tastes_are_told_apart():
    scenario = scenario_of(keen={"bias": -1.5, "priority": 3}, shy={"bias": 1.5, "priority": -3})
    tastes = learn_tastes(evidence_of(config_of(scenario=scenario)))
    most_urgent = tastes.worth[..., 2].mean(axis=1)
    assert np.sign(np.sort(most_urgent)).tolist() == [-1, 1]


def test_the_forecast_of_a_rule_is_close_to_what_playing_it_gains():
    config = config_of("priority-first", n_users=500)
    evidence = evidence_of(config)
    forecast = Forecaster(config.policy, evidence, learn_tastes(evidence)).of([parse_rule(PLANTED_RULE)])
    sums = play_paired(config, RuleSubject(config.policy), (PLANTED_RULE,), config.users(UserSet.REPORT))
    assert forecast[0].sum() == pytest.approx(comparison_of(config, sums).difference, rel=0.2)


@pytest.mark.parametrize("sizes", [{"n_users": 2, "n_rounds": 1}, {"n_users": 5, "tasks_per_round": 1}])
def test_the_smallest_cycles_accept_nothing(sizes):
    assert not tuned(config_of("egreedy-v1", **sizes)).accepted
