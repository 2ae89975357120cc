"""Times that were stored while the clock ran ahead."""

from datetime import timedelta

import pytest
from django.utils import timezone

from oo_admin.alerts import delivery
from oo_admin.alerts.models import Delivery
from oo_admin.alerts.services import send_ping
from oo_admin.jobs.lease import LEASE
from oo_admin.jobs.models import Job, Presence, Role, Step
from oo_admin.jobs.presence import alive
from oo_admin.jobs.queue import claim_next
from oo_admin.jobs.sweeper import pull_back_future_times
from tests.harness.runs import unfinished_run

pytestmark = pytest.mark.django_db

FALSE_DATE = timezone.now() + timedelta(days=30)


def test_work_does_not_wait_for_the_false_date():
    unfinished_run()
    Step.objects.update(available_at=FALSE_DATE)
    Job.objects.update(last_claimed_at=FALSE_DATE)
    pull_back_future_times()
    assert Job.objects.get().last_claimed_at < FALSE_DATE
    assert claim_next()
    Step.objects.update(lease_expires_at=FALSE_DATE)
    Job.objects.update(reserved_until=FALSE_DATE)
    pull_back_future_times()
    assert (
        max(Step.objects.get().lease_expires_at, Job.objects.get().reserved_until)
        < timezone.now() + 2 * LEASE
    )


def test_a_worker_last_seen_in_the_future_is_not_alive():
    Presence.objects.create(name="gone", role=Role.WORKER, seen_at=FALSE_DATE)
    assert not alive(Role.WORKER).exists()


def test_an_alert_does_not_wait_for_the_false_date(monkeypatch):
    monkeypatch.setattr(delivery, "send", lambda *arguments: None)
    send_ping("key", "http://127.0.0.1:8520/ping")
    Delivery.objects.update(next_try_at=FALSE_DATE, claimed_until=FALSE_DATE, not_before=FALSE_DATE)
    delivery.pull_back_future_times()
    delivery.deliver_due()
    assert Delivery.objects.get().status == Delivery.Status.SENT
