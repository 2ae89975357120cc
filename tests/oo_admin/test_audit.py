import pytest
from django.contrib.admin.models import LogEntry
from django.db import connection, transaction
from django.db.models import ProtectedError
from django.test.utils import CaptureQueriesContext

from oo_admin import audit
from oo_admin.jobs.services import cancel_job, retry_job
from simulations.runs.models import Run
from simulations.runs.requests import freeze
from simulations.runs.services import start_run
from tests.harness.access import staff_member
from tests.harness.pages import words
from tests.harness.runs import unfinished_run

pytestmark = pytest.mark.django_db


def test_what_happened_is_recorded_once_and_what_did_not_is_not():
    ada = staff_member("analyst", "ada")
    run, _ = (start_run(freeze({}), ada, name="Trial", key="twice") for _ in range(2))
    for change in (cancel_job, cancel_job, retry_job, retry_job):
        change(run.job, ada)
    entries = LogEntry.objects.order_by("pk").values_list("user", "object_repr", "action_flag")
    actions = audit.Action.STARTED, audit.Action.CANCELLED, audit.Action.RETRIED
    assert list(entries) == [(ada.pk, "Trial", action) for action in actions]


def test_a_run_that_cannot_be_audited_does_not_start(monkeypatch):
    monkeypatch.setattr(audit, "record", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        unfinished_run()
    assert not Run.objects.exists()


def test_commands_show_as_an_account_that_nobody_can_use_or_edit(staff_client):
    unfinished_run()
    system = LogEntry.objects.get().user
    assert (system.is_active, system.is_staff, system.has_usable_password()) == (False, False, False)
    assert staff_client.get(f"/admin/auth/user/{system.pk}/change/").url == "/admin/"


def test_a_user_in_the_log_cannot_be_deleted():
    ada = staff_member("analyst")
    unfinished_run(user=ada)
    with pytest.raises(ProtectedError, match="Deactivate"), transaction.atomic():
        ada.delete()
    assert LogEntry.objects.get().user == ada


def test_the_page_keeps_text_as_text_and_links_to_what_still_exists(staff_client):
    kept, gone = unfinished_run(name="<b>kept</b>"), unfinished_run(name="<i>gone</i>")
    audit.record(None, kept, audit.Action.CHANGED, "[1]")
    link_to_gone = gone.get_absolute_url()
    gone.job.delete()
    response = staff_client.get("/audit/")
    assert f'href="{kept.get_absolute_url()}">&lt;b&gt;kept' in response.text
    assert "&lt;i&gt;gone" in response.text
    assert link_to_gone not in response.text
    assert "[1]" in words(response)


@pytest.mark.parametrize("query", ["q=second", "who=ada", "action=5", "q=ada&since=2000-01-01&sort=user"])
def test_the_page_is_searched_and_filtered(staff_client, query):
    unfinished_run(name="First trial")
    cancel_job(unfinished_run(name="Second trial").job, staff_member("analyst", "ada"))
    text = words(staff_client.get(f"/audit/?{query}"))
    assert "Second trial" in text
    assert "First trial" not in text


def test_the_page_makes_no_query_for_each_entry(staff_client):
    counts = []
    for _ in range(2):
        unfinished_run()
        with CaptureQueriesContext(connection) as queries:
            staff_client.get("/audit/")
        counts.append(len(queries))
    assert counts[0] == counts[1]
