from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from simulations.logs.evaluation import kinds, reward_model
from simulations.logs.evaluation.evaluate import evaluate
from simulations.logs.evaluation.records import OffPolicyResult, Target
from tests.harness.logs import engine_log
from tests.harness.off_policy import CLICKS, UNIFORM, categories, item_log


def width(figure):
    return figure.interval[1] - figure.interval[0]


def test_the_estimates_follow_their_definitions():
    log = item_log()
    weights = 0.25 / log.propensity
    result = evaluate(log, UNIFORM)
    assert result.logged.value == pytest.approx(log.reward.mean())
    assert result.estimates["ips"].value == pytest.approx(np.mean(weights * log.reward), abs=1e-12)
    assert result.estimates["snips"].value == pytest.approx(np.average(log.reward, weights=weights))
    assert result.effective_sample_size == pytest.approx(weights.sum() ** 2 / (weights @ weights))
    assert (result.outcome, result.warnings) == ("better", ())
    for figure in result.estimates.values():
        assert figure.interval[0] < CLICKS.mean() < figure.interval[1]


@pytest.mark.parametrize("n_rows", [1000, 30_000])
def test_the_interval_is_as_wide_as_a_t_interval_also_where_rows_are_grouped(n_rows):
    log = item_log(n_rows)
    expected = stats.ttest_1samp(0.25 / log.propensity * log.reward, 0).confidence_interval()
    assert width(evaluate(log, UNIFORM).estimates["ips"]) == pytest.approx(np.ptp(expected), rel=0.1)


def test_copying_each_users_row_does_not_narrow_the_interval():
    log, copies = item_log(500), np.arange(500).repeat(16)
    copied = replace(
        log,
        reward=log.reward[copies],
        action=categories(log.action.codes[copies]),
        propensity=log.propensity[copies],
    )
    once, by_row, by_user = (
        width(evaluate(each, UNIFORM).estimates["ips"])
        for each in (log, copied, replace(copied, user=categories(copies)))
    )
    assert by_user == pytest.approx(once, rel=0.1)
    assert by_row == pytest.approx(once / 4, rel=0.1)


@pytest.mark.parametrize("make", [item_log, engine_log])
def test_when_every_reward_is_1_the_self_normalised_estimate_and_its_interval_are_exactly_1(make):
    log = make()
    result = evaluate(replace(log, reward=np.ones(len(log))), UNIFORM)
    assert (result.estimates["snips"].value, result.estimates["snips"].interval) == (1, (1, 1))
    assert result.estimates["ips"].value != 1
    assert result.outcome == "unanswerable"
    assert "every reward is the same" in result.sentence
    assert result.difference.interval is None
    assert [each.shown_interval for each in (result.logged, result.estimates["snips"])] == [None, None]
    assert result.estimates["ips"].shown_interval == result.estimates["ips"].interval


def test_the_result_repeats_with_its_seed_and_survives_storage():
    log = item_log(500)
    result = evaluate(log, UNIFORM, seed=3)
    assert OffPolicyResult.model_validate_json(result.model_dump_json()) == evaluate(log, UNIFORM, seed=3)
    assert result.estimates["ips"].interval != evaluate(log, UNIFORM, seed=4).estimates["ips"].interval


def test_a_column_gives_the_weighted_estimates_and_says_why_not_the_others():
    log = item_log()
    log = replace(log, extra={"last": (log.action.codes == 3).astype(float), "same": log.propensity})
    result = evaluate(log, Target(kind="column", column="last"))
    assert list(result.estimates) == ["ips", "snips"]
    assert result.estimates["snips"].value == pytest.approx(log.reward[log.action.codes == 3].mean())
    assert "probability of every action" in result.notes[0]
    assert evaluate(log, Target(kind="column", column="same")).outcome == "inconclusive"


def test_context_that_explains_the_reward_narrows_doubly_robust():
    log, mood = item_log(), np.random.default_rng(1).integers(2, size=4000).astype(float)
    log = replace(log, reward=log.reward + 5 * mood, context={"mood": mood, "blank": np.full(4000, np.nan)})
    estimates = evaluate(log, UNIFORM).estimates
    assert width(estimates["dr"]) < 0.75 * width(estimates["snips"])


def test_a_users_predictions_owe_nothing_to_their_own_rewards():
    log, user = item_log(400), np.arange(400) // 10
    changed = replace(log, reward=np.where(user == 7, 100.0, log.reward))
    before, after = (
        reward_model.predict(each, kinds.of_actions(log.action.codes, 4), user, np.random.default_rng(0))
        for each in (log, changed)
    )
    np.testing.assert_array_equal(before.of_logged[user == 7], after.of_logged[user == 7])
    assert (before.of_logged != after.of_logged).mean() == 0.8


def test_the_histogram_holds_every_row_and_all_the_weight():
    log = item_log()
    counts, bins = np.bincount(log.action.codes), evaluate(log, UNIFORM).weights
    assert {each.label: each.rows for each in bins if each.rows} == {
        "0.3 to 1": counts[0] + counts[1],
        "1 to 3": counts[2],
        "3 to 10": counts[3],
    }
    assert sum(each.share_of_weight for each in bins) == pytest.approx(1)


def test_the_logger_does_not_differ_from_itself():
    result = evaluate(engine_log("random"), UNIFORM)
    assert result.difference.interval == pytest.approx((0, 0), abs=1e-12)
    assert result.outcome == "inconclusive"


def test_the_sentence_shows_two_digits_of_a_small_reward():
    log = item_log()
    result = evaluate(replace(log, reward=log.reward / 100), UNIFORM)
    assert f"more than the {result.logged.value:.4f} that was logged" in result.sentence
