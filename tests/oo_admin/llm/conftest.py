import pytest

from oo_admin.jobs.models import Job
from oo_admin.llm.client import Asker, Question, Unreadable


def read_number(text):
    if not text.strip().isdecimal():
        raise Unreadable("It is not a number.")
    return int(text)


@pytest.fixture(autouse=True)
def _no_backoff(monkeypatch):
    monkeypatch.setattr("oo_admin.llm.retries.FIRST_WAIT_SECONDS", 0)


@pytest.fixture
def job(db):
    return Job.objects.create(kind="run", n_steps=1)


@pytest.fixture
def ask(job):
    """Ask a server or command with a new `Asker`, as a new attempt would. A question may be just a prompt."""

    def ask(model, *questions, read=read_number, **options):
        questions = [Question("Be brief.", each) if isinstance(each, str) else each for each in questions]
        with Asker(model.spec, job.pk) as asker:
            return asker.ask(questions, read, **options)

    return ask
