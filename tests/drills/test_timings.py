"""The times that the lifecycle promises."""

import time

import pytest

from tests.drills.runs import Visitor
from tests.harness.programs import wait_until

pytestmark = pytest.mark.drill

SETTINGS = {"OO_STEP_DEADLINE": "8"}
# Thousands of shards, each of which takes several turns.
HUGE = ["--n-users=10000", "--n-rounds=10000", "--tasks-per-round=100"]
HUGE += ["--policies", "linucb-v1", "egreedy-v1", "thompson-v1", "thompson-v1@again"]


def wait_for_fresh_turn(run):
    """So that the cancel meets a shard that is computing, and far from its next pause."""
    begun = len(run.trace("began"))
    wait_until(lambda: len(run.trace("began")) > begun, "a shard to begin its turn")


def test_a_huge_run_lets_a_quick_one_in_and_stops_when_cancelled(stack, start_run, within):
    visitor = Visitor(stack)
    huge = start_run(flags=HUGE)
    try:
        wait_until(lambda: len({line.pid for line in huge.trace("began")}) == 2, "both workers to be busy")
        for _ in range(3):
            quick = start_run(flags=[])
            assert quick.wait_for_end() == "done"
            within(5, quick.seconds_queued(), "the quick run began")
        wait_for_fresh_turn(huge)
    finally:
        pressed_at = time.time()
        visitor.press("cancel", huge)
    assert huge.job("status") == "cancelled"

    def endings():
        return huge.trace("computed") + huge.trace("interrupted")

    wait_until(lambda: len(endings()) == len(huge.trace("began")), "the shards to stop")
    within(3, max(line.at for line in endings()) - pressed_at, "the last shard stopped")
    assert huge.trace("interrupted")


def test_a_hung_shard_is_stopped_at_the_deadline_and_tried_again(start_run, recovers):
    run = start_run("hang once")
    (hung,) = wait_until(lambda: run.trace("hung"), "the shard to hang")
    recovers(run, hung.at)
    assert "it hung, and was stopped after 8 seconds" in run.log()
