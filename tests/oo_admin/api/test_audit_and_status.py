import pytest

from oo_admin.jobs import transitions
from oo_admin.jobs.models import Status
from oo_admin.jobs.services import cancel_job
from tests.harness.api import Caller, refusal
from tests.harness.runs import unfinished_run

pytestmark = pytest.mark.django_db


def test_the_audit_log_is_filtered():
    viewer, run = Caller("viewer"), unfinished_run(name="Ours")
    cancel_job(run.job, viewer.user)

    def actions(query):
        return [entry["action"] for entry in viewer.every_item(f"/audit-entries?kind=run&{query}")]

    assert actions(f"object_id={run.pk}&since=2020-01-01") == ["cancelled", "started"]
    assert actions("who=viewer") == actions("action=cancelled") == actions("q=steps") == ["cancelled"]
    assert actions("until=2020-01-01") == []
    assert "action" in refusal(viewer("GET", "/audit-entries?action=sneezed"), 422)["fields"]


def test_the_status_lists_active_and_failed_jobs():
    unfinished_run(name="Queued")
    transitions.end(unfinished_run(name="Broken").job, Status.FAILED, "It broke.")
    status = Caller("viewer").get("/status")
    jobs = [(job["name"], job["error"]) for job in status["active"] + status["failed"]]
    assert jobs == [("Queued", None), ("Broken", "It broke.")]
    assert "database" in status["checks"]
