import pytest

from oo_admin.errors import InvalidInput
from simulations.records.scenario import Scenario
from simulations.tuning.by_model.briefing import briefing, instructions
from simulations.tuning.cycle.records import Ending
from simulations.tuning.requests import freeze
from simulations.tuning.services import adopt
from tests.harness.declared_worlds import FEATURES, catalogue_world, task_world
from tests.harness.tunings import finished_tuning
from tests.simulations.tuning.cycle.setups import adding, config_of, tuned

IDLE = {
    f"idle{number}": {"of": of, "share": 0.5} for number, of in enumerate(["task", "context", "user"] * 3)
}


def test_the_search_finds_a_product_among_features_that_do_nothing():
    world = task_world(FEATURES | IDLE, **{"bias": 0.5, "commuting*channel=call": -3})
    outcome = tuned(config_of(scenario=Scenario(**world), edit_budget=1))
    assert outcome.after == ("when commuting, avoid tasks where channel is call",)


def test_nothing_stands_out_where_no_feature_matters():
    assert (
        tuned(config_of(scenario=Scenario(**task_world(FEATURES | IDLE)))).ending is Ending.NOTHING_PROPOSED
    )


def test_a_catalogue_is_tuned_and_the_new_version_declares_what_its_rules_read(staff_client):
    world = catalogue_world(12, **{"bias": -2, "action=Note 9": 4})
    tuning = finished_tuning(scenario=world, edit_budget=1)
    spec = adopt(tuning, None).spec
    assert (spec.lines, list(spec.features)) == (('prefer tasks where action is "Note 9"',), ["action"])
    page = staff_client.get(tuning.get_absolute_url()).text
    assert ("Note 9" in page, "Priority" in page, "commuting" in page) == (True, False, True)
    with pytest.raises(InvalidInput, match="'priority'"):
        freeze("linucb-v1", {"scenario": world})


def test_a_model_is_told_of_the_scenarios_features_and_held_to_them():
    config = config_of(scenario=Scenario(**catalogue_world()), n_users=20, tasks_per_round=3)
    proposer = adding("prefer priority 4", "prefer tasks where effort is under 9")
    reasons = [each.reason for each in tuned(config, proposer).rejected_edits]
    assert reasons == ["There is no 'priority' here.", "No feature 'effort' is declared."]
    for text in (instructions(config), briefing(proposer.shown[0])):
        assert ("commuting" in text, "Note 1" in text, "priority" in text.lower()) == (True, True, False)
