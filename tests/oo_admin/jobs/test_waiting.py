from datetime import timedelta

import pytest
from django.db.models.functions import Now

from oo_admin.health.checks import longest_wait
from oo_admin.jobs.execution import execute, execute_here
from oo_admin.jobs.kinds import Wait
from oo_admin.jobs.models import Job, LogLine, Status, Step
from oo_admin.jobs.queue import claim, claim_next
from oo_admin.jobs.services import cancel_job, create_job, resume_job, retry_job
from oo_admin.jobs.sweeper import reclaim_expired

pytestmark = pytest.mark.usefixtures("messages")


@pytest.fixture
def job(script):
    """It has two steps. The first waits once."""

    def wait_once(lease):
        if lease.checkpoint() is None:
            return Wait(b"asked", LogLine(job_id=lease.job_id, message="saved a question").save)
        return None

    script[0] = wait_once
    return create_job("scripted", 2, None)


def test_a_waiting_job_is_left_alone_until_it_is_resumed(job, saved, expire_leases):
    execute_here(job)
    expire_leases()
    reclaim_expired()
    assert (job.status, job.finished_at, claim_next()) == (Status.WAITING, None, None)

    assert resume_job(job)
    assert not resume_job(job)
    execute_here(job)
    assert (job.status, saved(job)) == (Status.DONE, ["a question", "0", "1", "the end"])


def test_a_step_that_ran_beside_the_waiting_one_is_done_after_the_wait(job, saved):
    first, second = claim(job.pk), claim(job.pk)
    execute(first)
    execute(second)
    assert saved(job) == ["a question"]
    resume_job(job)
    execute_here(job)
    assert saved(job) == ["a question", "0", "1", "the end"]


def test_a_step_that_lost_its_lease_cannot_make_a_cancelled_job_wait(job, saved):
    lease = claim(job.pk)
    cancel_job(job, None)
    execute(lease)
    job.refresh_from_db()
    assert (job.status, saved(job)) == (Status.CANCELLED, [])


def test_a_waiting_job_can_be_cancelled_and_is_then_retried_not_resumed(job):
    execute_here(job)
    assert not retry_job(job, None)
    assert cancel_job(job, None)
    assert not resume_job(job)
    assert retry_job(job, None)


def test_days_of_waiting_are_not_time_in_the_queue(job):
    execute_here(job)
    long_ago = Now() - timedelta(days=3)
    Job.objects.update(created_at=long_ago, last_claimed_at=long_ago)
    Step.objects.update(available_at=long_ago)
    assert longest_wait() is None
    resume_job(job)
    assert longest_wait() < timedelta(minutes=1)
