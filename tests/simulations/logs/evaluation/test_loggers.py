"""What a target is compared with: itself, a logger with more experience, or several loggers."""

from dataclasses import replace

import numpy as np
import pytest

from oo_admin.errors import InvalidInput
from simulations.logs.evaluation.evaluate import evaluate
from simulations.logs.importer.log import Categories
from tests.harness.logs import engine_log
from tests.harness.off_policy import UNIFORM, near_copy, policy_target


@pytest.fixture(scope="module")
def long_log():
    return engine_log(n_users=600, n_rounds=160, tasks_per_round=2)


@pytest.mark.parametrize("name", ["egreedy-v1", "linucb-v1", "linucb-v2", "priority-first", "random"])
def test_a_policy_earns_on_its_own_log_what_was_logged_also_with_rounded_propensities(name):
    log = engine_log(name, n_users=50)
    result = evaluate(replace(log, propensity=log.propensity.round(4)), policy_target(name))
    assert (result.outcome, result.warnings) == ("inconclusive", ())
    assert result.estimates[result.headline].value == pytest.approx(log.reward.mean())
    assert "acts just as the logger did" in result.advice


@pytest.mark.parametrize("trend", [0, -1])
def test_a_replay_is_compared_with_as_many_of_the_loggers_tips_whatever_time_does(long_log, trend):
    log = replace(long_log, reward=long_log.reward + np.linspace(0, trend, len(long_log)))
    result = evaluate(log, near_copy("egreedy-v1"))
    assert result.logged_alike.value < result.logged.value - 0.02
    assert result.difference.value == pytest.approx(result.estimates["dr"].value - result.logged_alike.value)
    assert result.outcome == "inconclusive"
    assert "that the logger earns over as many" in result.sentence


def test_a_logger_that_picks_at_random_has_no_experience_to_allow_for():
    result = evaluate(engine_log("random", n_rounds=80), policy_target("linucb-v1"))
    assert result.logged_alike.value == pytest.approx(result.logged.value)
    assert result.outcome == "better"


def test_a_file_that_begins_after_the_logger_met_its_users_does_not_call_a_cold_start_worse(long_log):
    result = evaluate(long_log.take(np.arange(len(long_log)) >= 600 * 40), policy_target("egreedy-v1"))
    assert result.outcome == "unanswerable"
    assert "may have known these users" in result.sentence


def pooled(first, second):
    """Half the users are each one's. Both meet the same tasks, since they have the same seed."""
    one, other = engine_log(first), engine_log(second)
    late = one.user.codes >= 100
    chosen = np.where(late, other.candidates.chosen, one.candidates.chosen)
    return replace(
        one,
        reward=np.where(late, other.reward, one.reward),
        propensity=np.where(late, other.propensity, one.propensity),
        action=Categories(chosen, one.action.labels),
        candidates=replace(one.candidates, chosen=chosen),
        logger=Categories(late.astype(np.int32), (first, second)),
    )


def test_a_result_says_that_the_log_pools_loggers():
    result = evaluate(pooled("egreedy-v1", "random"), UNIFORM)
    assert (result.rows, result.logger) == (4000, None)
    assert "pools the decisions of egreedy-v1, random" in result.warnings[0]


def test_a_target_that_the_pool_cannot_answer_is_answered_by_the_logger_that_can():
    log = pooled("linucb-v1", "random")
    result = evaluate(log, policy_target("priority-first"))
    alone = evaluate(replace(log.take(log.user.codes >= 100), logger=None), policy_target("priority-first"))
    assert (result.logger, result.estimates) == ("random", alone.estimates)
    assert "2,000 decisions of random alone" in result.warnings[0]
    with pytest.raises(InvalidInput, match=r"never could.*none of them can answer alone"):
        evaluate(pooled("linucb-v1", "linucb-v2"), UNIFORM)
