from dataclasses import replace

import numpy as np
import pytest

from simulations.logs.evaluation.evaluate import evaluate
from simulations.logs.evaluation.propensities import contradiction
from simulations.logs.evaluation.records import Target
from simulations.logs.importer.log import Log
from tests.harness.logs import engine_log
from tests.harness.off_policy import UNIFORM, categories, item_log

ROWS = np.arange(2000)
TIMES = ROWS.astype("M8[s]")


def log_of(actions, propensity, **parts):
    reward = np.random.default_rng(0).normal(size=len(actions))
    return Log(reward, categories(actions), np.full(len(actions), propensity), **parts)


def mostly(favourite):
    """One of two actions, and the favourite four times in five."""
    return favourite ^ (np.random.default_rng(1).random(len(favourite)) < 0.2)


def evidence(log):
    return contradiction(log, np.arange(len(log)) if log.user is None else log.user.codes)


@pytest.mark.parametrize("target", [UNIFORM, Target(kind="column", column="new")])
def test_a_filled_in_propensity_leaves_the_question_unanswered(target):
    log = replace(item_log(400), propensity=np.full(400, 0.25), extra={"new": np.full(400, 0.25)})
    result = evaluate(log, target)
    assert (result.outcome, result.difference.interval) == ("unanswerable", None)
    assert "propensities do not fit" in result.sentence
    count = np.count_nonzero(log.action.codes == 0)
    assert f"in {count} of 400 decisions, where the propensities expect about 100." in result.warnings[0]


@pytest.mark.parametrize(
    ("log", "named"),
    [
        (replace(item_log(), propensity=item_log().propensity * 0.88), "The action"),
        (replace(item_log(), propensity=item_log(seed=1).propensity), "so small that it would take"),
        (log_of(mostly(ROWS % 2), 0.5, context={"plan": categories(ROWS % 2)}), "alike in 'plan'"),
        (log_of(mostly(ROWS // 1000), 0.5, time=TIMES), "one stretch of time"),
        (log_of(mostly(ROWS % 2), 0.5, time=TIMES, user=categories(ROWS % 100)), "the user's last"),
    ],
)
def test_false_propensities_show_even_where_they_vary_or_the_totals_are_even(log, named):
    assert named in evidence(log)


@pytest.mark.parametrize("logger", ["egreedy-v1", "priority-first", "linucb-v1"])
def test_one_over_the_number_of_candidates_is_told_from_a_loggers_true_propensities(logger):
    log = engine_log(logger)
    assert evidence(log) is None
    assert "tip" in evidence(replace(log, propensity=np.full(len(log), 1 / 8)))


def test_a_logger_that_draws_once_for_each_user_is_not_doubted():
    user = ROWS % 40
    assert evidence(log_of((user < 24).astype(int), 0.5, user=categories(user), time=TIMES)) is None


@pytest.mark.parametrize(("written", "is_logger"), [(0.333, True), (0.33, True), (0.37, False)])
def test_equal_weights_give_a_difference_of_zero_only_if_rounding_explains_them(written, is_logger):
    result = evaluate(log_of(np.arange(30_000) % 3, written), UNIFORM)
    assert result.outcome == ("inconclusive" if is_logger else "unanswerable")
    assert result.difference.interval == (pytest.approx((0, 0)) if is_logger else None)
    assert bool(result.warnings) != is_logger
