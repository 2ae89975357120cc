import json

import pytest
from django.template import RequestContext, Template

from oo_admin.jobs import transitions
from oo_admin.jobs.models import Job, LogLine, Role, Status
from oo_admin.jobs.presence import report_presence
from oo_admin.jobs.services import create_job
from tests.harness.pages import words


@pytest.fixture
def job(db):
    return create_job("any", 4, None)


@pytest.fixture
def panel(rf, job, admin_user):
    def render():
        job.refresh_from_db()
        request = rf.get("/somewhere/?tab=2")
        request.user = admin_user
        context = RequestContext(request, {"job": job})
        return Template("{% load jobs %}{% job_panel job %}").render(context)

    return render


def test_progress_shows_the_share_done_and_says_when_no_worker_is_running(staff_client, job):
    Job.objects.update(steps_done=1)
    text = words(staff_client.get(f"/jobs/{job.pk}/progress/"))
    assert "25%" in text
    assert "No worker is running" in text

    report_presence(Role.WORKER)
    assert "No worker" not in words(staff_client.get(f"/jobs/{job.pk}/progress/"))


def test_cancel_is_on_the_panel_but_not_in_what_is_polled(staff_client, job, panel):
    assert f"/jobs/{job.pk}/cancel/" in panel()
    assert 'name="next" value="/somewhere/?tab=2"' in panel()
    assert "Cancel" not in staff_client.get(f"/jobs/{job.pk}/progress/").text


@pytest.mark.parametrize("status", [Status.DONE, Status.FAILED, Status.CANCELLED])
def test_polling_stops_and_the_page_reloads_when_the_job_ends(staff_client, job, panel, status):
    transitions.end(job, status)
    response = staff_client.get(f"/jobs/{job.pk}/progress/")
    assert response.status_code == 286
    assert "oo:reload" in json.loads(response["HX-Trigger"])
    assert "hx-get" not in panel()


def test_a_failed_job_shows_its_cause_and_its_log_as_text(job, panel):
    LogLine.objects.create(job=job, message="First try", traceback="File <stdin>")
    transitions.end(job, Status.FAILED, "The <b>disk</b> is full.")
    markup = panel()
    assert "The &lt;b&gt;disk&lt;/b&gt; is full." in markup
    assert markup.index("First try") < markup.index("<details>") < markup.index("File &lt;stdin&gt;")
    assert f"/jobs/{job.pk}/retry/" in markup


def test_cancel_and_retry_change_the_job_and_go_back(staff_client, job):
    for action, status in (("cancel", Status.CANCELLED), ("retry", Status.QUEUED)):
        assert staff_client.get(f"/jobs/{job.pk}/{action}/").status_code == 405
        assert staff_client.post(f"/jobs/{job.pk}/{action}/", {"next": "/runs/?q=a"}).url == "/runs/?q=a"
        assert Job.objects.get().status == status


@pytest.mark.parametrize("action", ["cancel", "retry"])
def test_a_finished_job_is_left_alone(staff_client, job, action):
    transitions.end(job, Status.DONE)
    assert f"nothing to {action}" in words(staff_client.post(f"/jobs/{job.pk}/{action}/", follow=True))
    assert Job.objects.get().status == Status.DONE


@pytest.mark.parametrize("elsewhere", ["https://example.invalid/", "//example.invalid/", "logout", ""])
def test_next_must_be_a_path_on_this_site(staff_client, job, elsewhere):
    assert staff_client.post(f"/jobs/{job.pk}/cancel/", {"next": elsewhere}).url == "/"
