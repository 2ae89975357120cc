"""A team's own features, from a file or the serving log to an estimate and a fitted scenario."""

import csv
import io

import pytest

from oo_admin.errors import InvalidInput
from policies.requests import PolicyRequest
from policies.serving.rewards import reward
from policies.serving.services import score
from policies.serving.wire import RewardRequest, ScoreRequest
from simulations.logs.evaluation.evaluate import evaluate
from simulations.logs.evaluation.records import Target
from simulations.logs.fitting.fit import fit_scenario
from simulations.logs.from_serving import serving_log
from simulations.logs.importer.stored import from_pieces, to_pieces
from simulations.logs.work import contents_of
from tests.harness.declared_worlds import FEATURES, catalogue_world, task_world
from tests.harness.engine import config_of, played, rewards_of
from tests.harness.logs import feature_rows, guessed_log, json_lines

WORLD = task_world(bias=-0.5, effort=2, **{"commuting*effort": -5})
RULES = {
    "name": "rules",
    "algorithm": "random",
    "playbook": ["when commuting, prefer tasks where effort is under 20"],
    "features": {name: FEATURES[name] for name in ("commuting", "effort")},
}


def target(written):
    return Target(kind="policy", policy=PolicyRequest(**written).spec())


@pytest.fixture(scope="module")
def rows():
    return feature_rows(WORLD, n_users=400, n_rounds=25, tasks_per_round=4, seed=3)


def test_a_policy_that_reads_them_is_estimated_at_its_true_reward(rows):
    log = from_pieces(to_pieces(guessed_log(json_lines(rows))))
    result = evaluate(log, target(RULES))
    truth = rewards_of(played(config_of(RULES, scenario=WORLD, n_users=20_000, tasks_per_round=4))).mean()
    low, high = result.estimates[result.headline].interval
    assert low < truth < high
    assert result.outcome == "better"
    kinds = {each.name: (each.kind, each.of_task) for each in contents_of(log).features}
    assert kinds == {"commuting": ("flag", False), "effort": ("number", True), "channel": ("category", True)}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda row: row["context"].pop("commuting"), "the feature 'commuting', which the log lacks"),
        (lambda row: row["context"].update(commuting="bus"), "'commuting' to be yes or no"),
        (lambda row: row["user_id"] == "u7" and row["context"].pop("commuting"), "missing .* in 3 of 1,200"),
    ],
)
def test_a_feature_that_the_log_lacks_is_named(change, cause):
    rows = feature_rows(WORLD, n_users=400, n_rounds=3, tasks_per_round=2)
    for row in rows:
        change(row)
    with pytest.raises(InvalidInput, match=cause):
        evaluate(guessed_log(json_lines(rows)), target(RULES))


def test_a_fit_declares_the_features_and_finds_the_planted_product(rows):
    scenario = fit_scenario(guessed_log(json_lines(rows)), "fitted").scenario
    assert scenario.features["commuting"].share == pytest.approx(0.5, abs=0.03)
    assert scenario.features["effort"].span == pytest.approx((2, 90), abs=0.5)
    assert scenario.features["channel"].level_names == ("call", "desk", "text")
    done = max(scenario.personas, key=lambda persona: persona.weight).preferences.done
    assert done["commuting*effort"] == pytest.approx(-5, abs=1)
    assert done["effort"] == pytest.approx(2, abs=0.6)


def test_a_flat_file_of_a_catalogue_is_evaluated_and_fitted_without_priorities():
    world = catalogue_world(**{"commuting*action=Note 1": 2.5})
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["user_id", "action", "context.commuting", "propensity", "reaction", "dwell_ms"])
    for row in feature_rows(world, n_users=300, n_rounds=20):
        writer.writerow(
            [row["user_id"], row["tip_id"], row["context"]["commuting"], *list(row.values())[-3:]]
        )
    log = guessed_log(text.getvalue())
    rule = 'when commuting, prefer tasks where action is "Note 1"'
    features = config_of("random", scenario=world).scenario.declared
    written = {"name": "notes", "algorithm": "random", "playbook": [rule], "features": features}
    assert evaluate(log, target(written)).outcome == "better"
    scenario = fit_scenario(log, "fitted").scenario
    assert [action.name for action in scenario.actions] == ["Note 0", "Note 1", "Note 2"]
    assert "priority" not in scenario.feature_list


def test_the_serving_log_keeps_signals_that_no_policy_declared(db):
    rows = feature_rows(WORLD, n_users=10, n_rounds=3, tasks_per_round=3)
    for row in rows:
        scored = score(
            "random", ScoreRequest(**{key: row[key] for key in ("user_id", "context", "candidates")})
        )
        reward(
            "random", RewardRequest(user_id=row["user_id"], tip_id=scored.tip_id, reward=row["dwell_ms"] % 2)
        )
    served, filed = serving_log(None, None, None), guessed_log(json_lines(rows))
    assert served.context["commuting"].codes.tolist() == [row["context"]["commuting"] for row in rows]
    assert served.candidates.features["effort"].tolist() == filed.candidates.features["effort"].tolist()
    assert evaluate(served, target(RULES)).rows == 30
