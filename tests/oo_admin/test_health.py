import threading
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.db.models.functions import Now

from oo_admin.health import report
from oo_admin.jobs import transitions
from oo_admin.jobs.models import Job, Presence, Role, Status, Step
from oo_admin.jobs.queue import claim
from oo_admin.jobs.services import cancel_job, retry_job
from tests.harness.pages import words
from tests.harness.runs import finished_run, unfinished_run

# The checks run in threads, which see only what is committed.
pytestmark = pytest.mark.django_db(transaction=True)

AN_HOUR_AGO = Now() - timedelta(hours=1)


@pytest.fixture(autouse=True)
def all_present():
    for role in Role:
        Presence.objects.create(name=f"some-host:{role}", role=role, seen_at=Now())


def not_ok(client):
    response = client.get("/healthz")
    assert "some-host" not in response.text
    found = {
        name: each["status"] for name, each in response.json()["checks"].items() if each["status"] != "ok"
    }
    assert (response.status_code, response.json()["status"]) == ((503, "failing") if found else (200, "ok"))
    return found


@pytest.mark.parametrize(("role", "check"), [(Role.WORKER, "workers"), (Role.SCHEDULER, "scheduler")])
def test_a_silent_process_fails_its_check_and_the_pages_say_what_to_do(staff_client, role, check):
    assert not_ok(staff_client) == {}
    assert not words(staff_client.get("/status/warning/"))
    Presence.objects.filter(role=role).update(seen_at=AN_HOUR_AGO)
    assert not_ok(staff_client) == {check: "failing"}
    assert "running. See what to do" in words(staff_client.get("/status/warning/"))
    assert "Start “oo-admin" in words(staff_client.get("/status/"))


def test_only_work_that_gets_no_turn_counts_as_waiting_long(client):
    job = unfinished_run().job
    Job.objects.update(created_at=AN_HOUR_AGO)
    Step.objects.update(available_at=AN_HOUR_AGO)
    assert not_ok(client) == {"queue": "failing"}
    Job.objects.update(last_claimed_at=Now())
    assert not_ok(client) == {}
    Job.objects.update(last_claimed_at=AN_HOUR_AGO)
    cancel_job(job, None)
    retry_job(job, None)
    assert not_ok(client) == {}


def test_a_broker_that_cannot_write_fails(client, settings, tmp_path):
    settings.OO_HOME = tmp_path / "some-host"
    assert not_ok(client) == {"broker": "failing"}


def test_a_database_error_is_reported_without_its_text(client, monkeypatch):
    def refuse():
        raise OperationalError("no answer from some-host")

    monkeypatch.setattr(Job.objects, "exists", refuse)
    found = not_ok(client)
    assert (found["database"], found["workers"], found.get("broker")) == ("failing", "unknown", None)


def test_a_frozen_database_holds_no_caller_and_only_one_thread(client, monkeypatch):
    thaw, held = threading.Event(), []
    monkeypatch.setattr(
        Job.objects, "exists", lambda: (held.append(threading.current_thread()), thaw.wait(30))
    )
    with monkeypatch.context() as patch:
        patch.setattr(report, "DEADLINE", 0.1)
        assert [not_ok(client)["database"] for _ in range(3)] == ["failing"] * 3
    assert len(held) == 1
    thaw.set()
    held[0].join()
    assert not_ok(client) == {}


def test_the_page_lists_workers_jobs_and_storage(staff_client):
    finished_run()
    transitions.end(unfinished_run(name="Broken").job, Status.FAILED, "The disk is full.")
    claim(unfinished_run(name="Busy").pk)
    Step.objects.update(worker="some-host:worker")
    text = words(staff_client.get("/status/"))
    for expected in ("Busy Running", "Broken Failed The disk is full.", "some-host:worker Busy"):
        assert expected in text
    assert "KB Runs1" in words(staff_client.get("/runs/storage/"))
