import threading

import pytest
from billiard.exceptions import SoftTimeLimitExceeded
from django.db import OperationalError, connection

from oo_admin.jobs.execution import execute, execute_here
from oo_admin.jobs.kinds import JobFailed, Pause
from oo_admin.jobs.lease import LeaseLost
from oo_admin.jobs.models import Checkpoint, Job, LogLine, Status, Step
from oo_admin.jobs.queue import claim, claim_next
from oo_admin.jobs.services import cancel_job, create_job, retry_job
from oo_admin.jobs.sweeper import reclaim_expired
from oo_admin.jobs.transitions import MAX_ATTEMPTS
from tests.harness.programs import wait_until

pytestmark = pytest.mark.usefixtures("script", "messages")


def raising(*errors):
    """Raises each error once, then succeeds."""
    remaining = list(errors)

    def step(lease):
        if remaining:
            raise remaining.pop(0)

    return step


def done_here(n_steps):
    job = create_job("scripted", n_steps, None)
    execute_here(job)
    return job


@pytest.mark.parametrize(("n_steps", "expected"), [(0, ["the end"]), (3, ["0", "1", "2", "the end"])])
def test_a_job_finishes_after_all_its_steps(saved, n_steps, expected):
    job = done_here(n_steps)
    assert (job.status, saved(job)) == (Status.DONE, expected)
    assert job.started_at <= job.finished_at


def test_a_step_that_fails_once_is_tried_again_and_logged(script, saved):
    script[0] = raising(ZeroDivisionError("division by zero"))
    job = done_here(1)
    assert (job.status, saved(job)) == (Status.DONE, ["0", "the end"])
    assert "ZeroDivisionError" in job.log.first().traceback


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (ValueError("bad \x00 \udc80 thing"), "unexpected ValueError: bad \ufffd ? thing."),
        (SoftTimeLimitExceeded(), "it hung"),
        (MemoryError(), "out of memory"),
        (OperationalError("database or disk is full"), "the database refused it: database or disk is full."),
    ],
)
def test_a_step_that_always_fails_fails_its_job_in_words(script, error, words):
    script[0] = raising(*[error] * 100)
    job = done_here(1)
    assert job.status == Status.FAILED
    assert words in job.error
    assert job.steps.get().attempts == MAX_ATTEMPTS


def test_an_expected_failure_is_not_tried_again(script):
    script[0] = raising(JobFailed("The service is gone."))
    job = done_here(1)
    assert (job.status, job.error) == (Status.FAILED, "The service is gone.")


def test_a_save_that_fails_halfway_leaves_nothing(script, saved):
    def half_saving(lease):
        def save():
            LogLine.objects.create(job_id=lease.job_id, message="saved half")
            raise OperationalError("disk is full")

        return save

    script[0] = half_saving
    job = done_here(1)
    assert (job.status, saved(job)) == (Status.FAILED, [])


def test_retry_keeps_the_finished_steps(script, saved):
    script[1] = raising(*[RuntimeError()] * MAX_ATTEMPTS)
    job = done_here(3)
    assert (job.status, saved(job)) == (Status.FAILED, ["0"])

    assert retry_job(job, None)
    execute_here(job)
    assert (job.status, job.error, saved(job)) == (Status.DONE, "", ["0", "1", "2", "the end"])
    assert not retry_job(job, None)
    assert not cancel_job(job, None)


def test_a_step_may_pause_more_often_than_it_may_fail(script, saved):
    seen = []

    def slow(lease):
        seen.append(lease.checkpoint())
        return Pause(bytes([len(seen)])) if len(seen) <= 2 * MAX_ATTEMPTS else None

    script[0] = slow
    job = done_here(1)
    assert seen == [None, *(bytes([turn]) for turn in range(1, 2 * MAX_ATTEMPTS + 1))]
    assert saved(job) == ["0", "the end"]
    assert not Checkpoint.objects.exists()


def test_a_worker_whose_lease_was_taken_over_cannot_commit(saved, expire_leases):
    job = create_job("scripted", 1, None)
    frozen = claim_next()
    expire_leases()
    reclaim_expired()
    successor = claim_next()

    execute(frozen)
    assert saved(job) == []
    execute(successor)
    execute(successor)
    assert saved(job) == ["0"]


def test_a_step_whose_workers_keep_dying_fails_its_job(expire_leases):
    job = create_job("scripted", 1, None)
    for _ in range(MAX_ATTEMPTS):
        assert claim_next()
        reclaim_expired()
        assert job.steps.get().status == Status.RUNNING
        expire_leases()
        reclaim_expired()
    job.refresh_from_db()
    assert job.status == Status.FAILED
    assert "stopped answering" in job.error


@pytest.mark.parametrize("stop", [lambda job: cancel_job(job, None), Job.delete])
def test_nothing_is_saved_after_a_job_is_cancelled_or_deleted(stop):
    job = create_job("scripted", 2, None)
    lease = claim_next()
    stop(job)
    execute(lease)
    assert not LogLine.objects.filter(message__startswith="saved").exists()
    assert claim_next() is None


@pytest.mark.django_db(transaction=True)
def test_the_heartbeat_renews_the_lease_and_passes_on_a_cancellation(monkeypatch):
    monkeypatch.setattr("oo_admin.jobs.lease.HEARTBEAT_SECONDS", 0.01)
    job = create_job("scripted", 1, None)
    lease = claim(job.pk)
    first_expiry = job.steps.get().lease_expires_at
    with lease.kept_alive():
        lease.report(0.5)
        wait_until(job.steps.filter(progress=0.5, lease_expires_at__gt=first_expiry).exists, "a heartbeat")
        cancel_job(job, None)
        with pytest.raises(LeaseLost):
            wait_until(lambda: lease.report(0.6), "the cancellation to arrive")


@pytest.mark.django_db(transaction=True)
def test_workers_that_race_do_each_step_once(saved):
    job = create_job("scripted", 30, None)

    def work():
        while lease := claim_next():
            execute(lease)
        connection.close()

    workers = [threading.Thread(target=work) for _ in range(6)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert sorted(saved(job)) == sorted([*map(str, range(30)), "the end"])
    assert set(Step.objects.values_list("attempts", flat=True)) == {1}
