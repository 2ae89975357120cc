"""A policy on its own log is neither better nor worse. Run with -s for the figures in docs/off-policy.md."""

from collections import Counter

import pytest
from scipy import stats

from simulations.logs.evaluation.evaluate import evaluate
from tests.harness.logs import engine_log
from tests.harness.off_policy import near_copy, policy_target, skewed_log

pytestmark = pytest.mark.study

FIRST_SEED = 710_000


def default_log(name, seed, n_users, n_rounds, n_tasks):
    return engine_log(name, n_users, n_rounds, seed, tasks_per_round=n_tasks)


def verdicts(make, name, target, n_logs, *sizes):
    """How many of the logs call the target better or worse. Every one must answer."""
    seeds = range(FIRST_SEED, FIRST_SEED + n_logs)
    outcomes = Counter(evaluate(make(name, seed, *sizes), target).outcome for seed in seeds)
    print(f"{name}, {make.__name__}: {dict(outcomes)}")
    assert not outcomes["unanswerable"]
    return outcomes["better"] + outcomes["worse"]


@pytest.mark.parametrize("make", [default_log, skewed_log])
@pytest.mark.parametrize("name", ["egreedy-v1", "linucb-v1", "linucb-v2", "priority-first", "random"])
def test_a_built_in_policy_is_called_better_or_worse_than_itself_at_most_1_time_in_20(name, make):
    assert verdicts(make, name, policy_target(name), 20, 100, 20, 8) <= 1


@pytest.mark.parametrize("make", [default_log, skewed_log])
def test_so_is_a_copy_that_is_not_recognised_and_has_to_be_replayed(make):
    n_rounds = 120 if make is default_log else 260
    wrong = verdicts(make, "egreedy-v1", near_copy("egreedy-v1"), 30, 150, n_rounds, 2)
    # A 95% interval errs 1 time in 20 by design, so the count can only be held to that within chance.
    assert stats.binomtest(wrong, 30, 0.05, alternative="greater").pvalue > 0.01
