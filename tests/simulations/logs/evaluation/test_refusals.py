from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from oo_admin.errors import InvalidInput
from policies.algorithms.catalog import PolicySpec, RemoteSettings
from simulations.logs.evaluation.evaluate import evaluate
from simulations.logs.evaluation.records import Target
from tests.harness.logs import engine_log
from tests.harness.off_policy import UNIFORM, categories, item_log, policy_target

REMOTE = PolicySpec(name="far", algorithm="remote", remote=RemoteSettings(url="http://127.0.0.1:1"))
COLUMN = Target(kind="column", column="new")


@pytest.mark.parametrize(
    ("changes", "target", "message"),
    [
        ({"propensity": None}, UNIFORM, "no propensities.*Fitting a scenario"),
        ({"propensity": np.ones(4000)}, UNIFORM, "Every propensity in this log is 1"),
        ({"propensity": np.full(4000, 1e-300)}, UNIFORM, "too near to 0"),
        ({"action": None}, UNIFORM, "does not name them"),
        ({}, Target(actions=5), "never could, in 20.0% .* never show 1 of its 5 actions"),
        ({}, Target(actions=1000), "never could, in 99.6% .* never show 996 of"),
        ({"extra": {"news": np.ones(4000)}}, COLUMN, "named 'new'. Did you mean 'news'"),
        ({"extra": {"new": np.zeros(4000)}}, COLUMN, "never takes a logged action"),
        ({"action": categories(np.arange(4000) % 65)}, policy_target("random"), "does not list each"),
        ({}, policy_target("priority-first"), "needs the features? 'priority'"),
    ],
)
def test_what_cannot_be_estimated_is_refused_with_its_reason(changes, target, message):
    with pytest.raises(InvalidInput, match=message):
        evaluate(replace(item_log(), **changes), target)


@pytest.mark.parametrize(
    ("logger", "changes", "target", "message"),
    [
        ("linucb-v1", {}, UNIFORM, "never could.*the propensity is 1"),
        ("priority-first", {}, policy_target("egreedy-v1"), "never could"),
        ("random", {}, Target(actions=5), "has 8, not 5"),
        ("random", {}, policy_target("oracle"), "true preferences"),
        ("random", {}, Target(kind="policy", policy=REMOTE), "remote policy"),
        ("random", {"hour": None}, policy_target("linucb-v1"), "looks at the hour"),
        ("random", {"weekday": None}, policy_target("egreedy-v1"), "looks at the weekday"),
    ],
)
def test_a_log_of_tips_refuses_a_target_that_it_cannot_speak_for(logger, changes, target, message):
    with pytest.raises(InvalidInput, match=message):
        evaluate(replace(engine_log(logger, n_users=50), **changes), target)


def test_a_kind_of_tip_that_the_logger_never_shows_is_named():
    log = engine_log("random")
    tips, chosen = log.candidates.tips, log.candidates.chosen_index
    overdue = tips.overdue.copy()
    overdue[chosen] = False
    log = replace(log, candidates=replace(log.candidates, tips=replace(tips, overdue=overdue)))
    with pytest.raises(InvalidInput, match="never shows an overdue tip"):
        evaluate(log, UNIFORM)
    assert evaluate(log, policy_target("random", "avoid overdue tasks")).rows == len(log)


def test_a_few_forced_decisions_are_only_warned_of():
    log = item_log()
    log.propensity[:8] = 1
    (warning,) = evaluate(log, UNIFORM).warnings
    assert "8 of the rows" in warning
    log.propensity[1:8] = item_log().propensity[1:8]
    assert "in under 0.1% of its decisions" in evaluate(log, UNIFORM).warnings[0]


def test_actions_of_a_large_catalogue_that_chance_has_hidden_are_no_gap():
    shown = categories(np.random.default_rng(0).integers(5000, size=4000))
    log = replace(item_log(), action=shown, propensity=np.full(4000, 1 / 5000))
    result = evaluate(log, Target(actions=5000))
    assert not result.warnings
    assert "acts just as the logger did" in result.advice


@pytest.mark.parametrize("n_actions", [2, 3])
def test_a_uniform_target_over_fewer_actions_than_the_log_shows_is_named_as_the_cause(n_actions):
    result = evaluate(item_log(), Target(actions=n_actions))
    assert result.outcome == "unanswerable"
    assert f"it picks among {n_actions} actions, and the log shows 4" in result.sentence
    (warning,) = result.warnings
    assert "about 4 were on offer" in warning


def test_fewer_actions_than_the_log_shows_may_have_been_on_offer_at_each_decision():
    log = item_log()
    log = replace(log, action=categories(log.action.codes + 4 * (np.arange(4000) % 2)))
    result = evaluate(log, Target(actions=4))
    assert result.outcome == "better"
    assert "only if each decision had 4 of them on offer" in result.warnings[0]


def test_two_rows_are_too_few_for_the_mean_weight_to_differ_significantly():
    (warning,) = evaluate(replace(item_log(2), propensity=np.array([0.1, 0.2])), UNIFORM).warnings
    assert "A few rows carry" in warning


def test_when_a_few_rows_carry_the_estimate_it_says_that_the_log_cannot_answer():
    log = item_log()
    log.propensity[0] = 1e-4
    result = evaluate(log, UNIFORM)
    assert result.outcome == "unanswerable"
    assert "cannot answer the question" in result.sentence
    assert "A few rows carry the estimate" in result.warnings[0]


@pytest.mark.parametrize("n_users", [1, 2, 5])
def test_a_few_users_cannot_answer_however_many_rows_they_have(n_users):
    result = evaluate(replace(item_log(), user=categories(np.arange(4000) % n_users)), UNIFORM)
    assert "a few users carry" in result.sentence
    assert (result.estimates["ips"].interval is None) == (n_users == 1)


def test_a_single_row_cannot_answer():
    assert evaluate(item_log(1), UNIFORM).outcome == "unanswerable"


@pytest.mark.parametrize(("factor", "outcome"), [(1.15, "better"), (1.5, "unanswerable")])
def test_propensities_that_are_too_large_show_in_the_mean_weight(factor, outcome):
    log = item_log()
    result = evaluate(replace(log, propensity=log.propensity * factor), UNIFORM)
    assert "differs significantly" in result.warnings[0]
    assert result.outcome == outcome


def test_rare_rewards_are_warned_of():
    result = evaluate(replace(item_log(), reward=(np.arange(4000) < 10).astype(float)), UNIFORM)
    assert "other than the usual reward" in result.warnings[0]


def test_a_target_whose_few_rows_have_no_click_is_not_known_to_earn_nothing():
    log = item_log()
    last = log.action.codes == 3
    clicks = ~last & (np.arange(4000) < 40)
    result = evaluate(replace(log, reward=clicks.astype(float), extra={"new": last.astype(float)}), COLUMN)
    exact = stats.binomtest(0, int(last.sum())).proportion_ci()
    assert result.estimates["snips"].interval == pytest.approx((exact.low, exact.high))
    assert result.outcome == "inconclusive"


@pytest.mark.parametrize("fields", [{"kind": "column"}, {"actions": 0}, {"column": "new"}])
def test_a_target_must_be_whole(fields):
    with pytest.raises(InvalidInput):
        Target.checked(**fields)
