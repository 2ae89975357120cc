import numpy as np
import pytest

from oo_admin.errors import InvalidInput
from oo_admin.pages.spreadsheets import csv_chunks
from oo_admin.tables.reader import preview_table
from simulations.logs.importer.guess import guess_mapping
from simulations.logs.importer.mapping import ColumnMapping
from simulations.logs.importer.read import read_log
from simulations.records.event_rows import all_event_rows
from tests.harness.engine import config_of, played, rewards_of


def guess(data):
    return ColumnMapping.checked(**guess_mapping(preview_table(data)))


def test_the_open_bandit_columns_are_recognised():
    data = b",timestamp,item_id,position,click,propensity_score,user_feature_0\n0,2020-01-01,2,1,0,0.04,ab\n"
    assert guess(data) == ColumnMapping(
        action="item_id",
        reward="click",
        propensity="propensity_score",
        time="timestamp",
        context=("position", "user_feature_0"),
    )


def test_an_event_download_is_recognised_and_read():
    config = config_of("egreedy-v1", n_users=3, n_rounds=4)
    simulation = played(config)
    [table] = all_event_rows(config, range(3), simulation.events)
    data = b"".join(csv_chunks(table.column_names, [list(row.values()) for row in table.to_pylist()]))
    mapping = guess(data)
    assert (mapping.action, mapping.reaction, mapping.age) == ("tip_id", "action", "task_age_days")
    assert len(mapping.roles) == 11
    from_reactions = read_log(data, mapping.model_copy(update={"reward": None}))
    np.testing.assert_array_equal(from_reactions.reward, rewards_of(simulation)[0].T.ravel())


def test_a_column_named_action_is_the_choice_unless_it_holds_reactions():
    assert guess(b"Action,Outcome,Target Prob,spent later\nshoes,1,0.2,5\n") == ColumnMapping(
        action="Action", reward="Outcome", targets=("Target Prob",)
    )


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"action": "a", "reward": ""}, "reward"),
        ({"reaction": "a"}, "dwell"),
        ({"reward": "r", "dwell": "d"}, "reaction"),
        ({"reward": "r", "candidates": "c"}, "action"),
        ({"reward": "r", "priority": "p", "age": "a"}, "overdue"),
        ({"reward": "Click", "context": ["click"]}, "context"),
        ({"action": "a", "reward": "r", "propensity": "r"}, "propensity"),
    ],
)
def test_a_mapping_that_cannot_work_names_its_field(fields, problem):
    with pytest.raises(InvalidInput) as refusal:
        ColumnMapping.checked(**fields)
    assert list(refusal.value.problems) == [problem]
