from datetime import timedelta

import pytest
from django.db.models.functions import Now
from kombu.exceptions import OperationalError

from oo_admin.jobs.execution import execute
from oo_admin.jobs.models import Job, Presence, Role, Status
from oo_admin.jobs.progress import progress_of
from oo_admin.jobs.queue import claim_next
from oo_admin.jobs.services import cancel_job, create_job, retry_job
from oo_admin.jobs.sweeper import sweep
from oo_admin.jobs.tasks import work

pytestmark = pytest.mark.usefixtures("script", "messages")


def add_workers(n, seconds_ago=0):
    for index in range(n):
        seen_at = Now() - timedelta(seconds=seconds_ago)
        Presence.objects.create(name=f"worker {seconds_ago} {index}", role=Role.WORKER, seen_at=seen_at)


def test_a_small_job_gets_the_next_turn_behind_a_huge_one():
    huge = create_job("scripted", 500, None)
    assert claim_next().job_id == huge.pk
    small = create_job("scripted", 1, None)
    assert claim_next().job_id == small.pk
    assert claim_next().job_id == huge.pk


def test_workers_take_over_a_reserved_job_only_once_its_process_is_gone():
    job = create_job("scripted", 1, None, here=True)
    assert claim_next() is None
    Job.objects.update(reserved_until=Now() - timedelta(seconds=1))
    assert claim_next().job_id == job.pk


@pytest.mark.parametrize(("workers", "steps", "wakes"), [(0, 5, 1), (3, 5, 3), (3, 2, 2)])
def test_a_new_job_wakes_the_workers_it_can_use(
    messages, django_capture_on_commit_callbacks, workers, steps, wakes
):
    add_workers(workers)
    with django_capture_on_commit_callbacks(execute=True):
        create_job("scripted", steps, None)
        assert messages == []
    assert len(messages) == wakes


def test_one_message_is_enough_and_extra_ones_do_no_harm(messages, saved):
    job = create_job("scripted", 3, None)
    messages.append("the first")
    while messages:
        messages.pop()
        work()
    work()
    assert (saved(job), messages) == (["0", "1", "2", "the end"], [])


def test_a_job_is_kept_when_the_broker_is_down(monkeypatch, django_capture_on_commit_callbacks, caplog):
    def refuse(task):
        raise OperationalError("Connection refused")

    monkeypatch.setattr("oo_admin.celery.app.send_task", refuse)
    with django_capture_on_commit_callbacks(execute=True):
        create_job("scripted", 1, None)
    assert Job.objects.get().status == Status.QUEUED
    assert "Could not reach the broker" in caplog.text


def test_the_sweeper_replaces_lost_messages_but_only_for_live_workers(messages):
    create_job("scripted", 5, None)
    add_workers(3, seconds_ago=60)
    sweep()
    assert messages == []
    add_workers(2)
    sweep()
    assert len(messages) == 2


def test_progress_says_when_no_worker_is_alive():
    job = create_job("scripted", 4, None)
    assert progress_of(job).unattended
    assert not progress_of(create_job("scripted", 4, None, here=True)).unattended
    add_workers(1)
    assert not progress_of(job).unattended


def test_time_left_follows_from_the_pace_so_far():
    add_workers(1)
    job = create_job("scripted", 4, None)
    execute(claim_next())
    job.steps.filter(index=claim_next().index).update(progress=0.6)
    Job.objects.update(started_at=Now() - timedelta(hours=16))
    job.steps.update(available_at=Now() - timedelta(hours=17))
    job.refresh_from_db()
    progress = progress_of(job)
    assert progress.share == pytest.approx(0.4)
    assert progress.time_left / timedelta(hours=24) == pytest.approx(1, abs=0.01)


def test_time_left_leaves_out_the_night_that_a_job_lay_cancelled():
    add_workers(1)
    job = create_job("scripted", 4, None)
    execute(claim_next())
    cancel_job(job, None)
    yesterday = Now() - timedelta(days=1)
    Job.objects.update(started_at=yesterday)
    job.steps.update(available_at=yesterday)
    job.steps.filter(status=Status.DONE).update(finished_at=yesterday)

    retry_job(job, None)
    assert (progress_of(job).share, progress_of(job).time_left) == (0.25, None)
    execute(claim_next())
    job.refresh_from_db()
    assert progress_of(job).time_left < timedelta(hours=1)
