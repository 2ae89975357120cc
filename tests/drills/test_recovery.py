"""Each fault lands in the middle of a run, which must end as an undisturbed one does, unaided."""

import time
from contextlib import contextmanager

import psutil
import pytest

from tests.drills.faults import FAULTY_SHARD
from tests.drills.runs import N_SHARDS, Visitor
from tests.harness.console import still_running
from tests.harness.programs import wait_until

pytestmark = pytest.mark.drill

EACH_ONCE = list(range(N_SHARDS))
SILENT_WORKER = "its worker stopped answering"

only_on_postgres = pytest.mark.parametrize("stack", ["distributed"], indirect=True)


@contextmanager
def frozen(stack, processes):
    with stack.outside_writes():
        for process in processes:
            process.suspend()
        wait_until(lambda: all(each.status() == psutil.STATUS_STOPPED for each in processes), "the freeze")
    try:
        yield
    finally:
        for process in processes:
            process.resume()


@contextmanager
def messages_waiting(stack, run):
    """The held shards are saved, and the messages that would move the run on lie in the broker."""
    run.wait_until_held()
    with frozen(stack, stack.workers()):
        run.release()
        wait_until(lambda: run.job("steps_done") == FAULTY_SHARD + 2, "the held shards to be saved")
        wait_until(lambda: len(stack.messages()) >= 2, "messages to wait in the broker")
        yield


def test_shards_spread_over_all_workers(stack, start_run, recovers):
    run = start_run("hold")
    holders = [psutil.Process(line.pid) for line in run.wait_until_held()]
    assert {holder.parent() for holder in holders} == set(stack.workers())
    run.release()
    recovers(run, time.time())
    assert run.shards_begun() == EACH_ONCE


def test_a_busy_pool_process_is_killed(start_run, recovers):
    run = start_run("hold")
    victim = run.wait_until_held()[0]
    psutil.Process(victim.pid).kill()
    run.release()
    recovers(run, time.time())
    assert run.shards_begun() == sorted([*EACH_ONCE, victim.shard])
    assert SILENT_WORKER in run.log()


def test_the_idle_pool_processes_are_killed(stack, start_run, recovers):
    victims = stack.pool()
    assert len(victims) == 2
    for victim in victims:
        victim.kill()
    killed_at = time.time()
    recovers(start_run(), killed_at)


def test_everything_is_killed_and_started_again(stack, start_run, recovers):
    run = start_run("hold")
    held = run.wait_until_held()
    holders = [psutil.Process(line.pid) for line in held]
    stack.kill()
    wait_until(lambda: not still_running(holders), "the pool to die")
    run.release()
    restarted_at = time.time()
    stack.start()
    recovers(run, restarted_at)
    assert run.shards_begun() == sorted([*EACH_ONCE, *(line.shard for line in held)])


def test_the_broker_is_flushed(stack, start_run, recovers):
    run = start_run("hold")
    with messages_waiting(stack, run):
        stack.flush_broker()
    recovers(run, time.time())
    assert run.shards_begun() == EACH_ONCE


def test_messages_are_delivered_twice(stack, start_run, recovers):
    run = start_run("hold")
    with messages_waiting(stack, run):
        stack.double_messages()
    recovers(run, time.time())
    assert run.shards_begun() == EACH_ONCE


def test_the_broker_is_down_when_the_run_is_started(stack, start_run, recovers):
    with stack.broker_down():
        run = start_run()
        time.sleep(3)
        assert run.job("status") == "queued"
    recovers(run, time.time())


def test_a_worker_is_frozen_past_its_lease_and_then_woken(stack, start_run, recovers, undisturbed):
    run = start_run("hold")
    sleeper = run.wait_until_held()[0]
    with frozen(stack, [psutil.Process(sleeper.pid)]):
        run.release()
        recovers(run, time.time())
        log = run.log()
    wait_until(lambda: len(run.trace("released")) == 2, "the woken worker to try to save its shard")
    assert_back_at_work(start_run)
    assert (run.job("steps_done"), run.log()) == (N_SHARDS, log)
    assert run.stored_result() == undisturbed


@only_on_postgres
def test_a_worker_is_frozen_inside_its_transaction(start_run, recovers, undisturbed):
    run = start_run("freeze while saving")
    (sleeper,) = wait_until(lambda: run.trace("froze"), "the worker to freeze")
    try:
        recovers(run, sleeper.at)
    finally:
        psutil.Process(sleeper.pid).resume()
    assert_back_at_work(start_run)
    assert run.stored_result() == undisturbed


@only_on_postgres
def test_postgres_is_restarted(stack, postgres, start_run, recovers):
    visitor = Visitor(stack)
    run = start_run("hold")
    run.wait_until_held()
    postgres.stop()
    try:
        run.release()
        wait_until(lambda: len(run.trace("released")) == 2, "the workers to try to save their shards")
        time.sleep(2)
    finally:
        postgres.start()
    recovers(run, time.time())
    assert len(run.shards_begun()) == N_SHARDS + 2
    assert run.id in visitor.get(f"/runs/{run.id}/")


def test_a_shard_that_always_crashes_fails_its_run_and_blocks_no_other(
    stack, start_run, recovers, undisturbed
):
    doomed = {}
    for fault, cause in [("die", SILENT_WORKER), ("raise", "ZeroDivisionError")]:
        doomed[cause] = run = start_run(fault)
        wait_until(lambda run=run: stack.faults.has_struck(run.id), "the fault to strike")
    recovers(start_run(), time.time())
    assert doomed[SILENT_WORKER].job("status") == "running"

    for cause, run in doomed.items():
        assert run.wait_for_end(timeout=120) == "failed"
        assert run.shards_begun().count(FAULTY_SHARD) == 4
        errors = run.command.communicate(timeout=60)[1]
        assert run.command.returncode == 1
        assert f"Shard {FAULTY_SHARD + 1} failed 4 times" in errors
        assert cause in errors

    run.release()
    Visitor(stack).press("retry", run)
    assert run.wait_for_end() == "done"
    assert run.shards_begun() == sorted(EACH_ONCE + [FAULTY_SHARD] * 4)
    assert run.stored_result() == undisturbed


def assert_back_at_work(start_run):
    """Both pool processes take a shard of another run, so neither is still busy with the old one."""
    run = start_run("hold")
    run.wait_until_held()
    run.release()
    assert run.wait_for_end() == "done"
