from datetime import timedelta

import pytest
from django.db.models.functions import Now

from oo_admin.jobs import transitions
from oo_admin.jobs.models import LogLine, Step


class ScriptedKind:
    """Each step saves a log line, after doing whatever a test has put in `script` under its index."""

    script = {}

    def perform(self, lease):
        return self.script.get(lease.index, lambda lease: None)(lease) or self._saving(lease, lease.index)

    def finish(self, lease):
        return self._saving(lease, "the end")

    def _saving(self, lease, what):
        return lambda: LogLine.objects.create(job_id=lease.job_id, message=f"saved {what}")


@pytest.fixture
def script(db, settings, monkeypatch):
    """Registers the job kind `scripted`, which retries without delay."""
    settings.OO_JOB_KINDS = {**settings.OO_JOB_KINDS, "scripted": "scripted"}
    monkeypatch.setattr("oo_admin.jobs.kinds.import_string", lambda path: ScriptedKind)
    # With a delay of zero, SQLite would hold the step back for the rest of that millisecond.
    monkeypatch.setattr(transitions, "FIRST_DELAY", timedelta(milliseconds=-1))
    monkeypatch.setattr(ScriptedKind, "script", {})
    return ScriptedKind.script


@pytest.fixture
def saved():
    """What a job's steps saved, in order."""

    def read(job):
        lines = job.log.filter(message__startswith="saved ")
        return [line.message.removeprefix("saved ") for line in lines]

    return read


@pytest.fixture
def expire_leases():
    return lambda: Step.objects.exclude(token=None).update(lease_expires_at=Now() - timedelta(seconds=1))


@pytest.fixture
def messages(monkeypatch):
    """The tasks sent to the broker."""
    sent = []
    monkeypatch.setattr("oo_admin.celery.app.send_task", sent.append)
    return sent
