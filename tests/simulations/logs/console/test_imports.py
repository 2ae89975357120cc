"""From an upload, or the serving log, to a stored log."""

from datetime import UTC, datetime
from uuid import uuid4

import pytest
from django.contrib.admin.models import LogEntry
from django.core.files.uploadedfile import SimpleUploadedFile

from oo_admin.jobs.execution import execute
from oo_admin.jobs.models import Job
from oo_admin.jobs.queue import claim
from oo_admin.jobs.services import cancel_job, retry_job
from oo_admin.uploads.models import Upload
from policies.models import PolicyVersion
from policies.serving.models import Decision
from simulations.logs.models import LogPiece, StoredLog
from tests.harness.access import staff_member
from tests.harness.pages import words
from tests.harness.stored_logs import CLICKS, COLUMNS, as_file, evaluated, imported, queued_import, worked
from tests.harness.workbooks import workbook

pytestmark = pytest.mark.django_db

CHOSEN = COLUMNS | {"dwell_unit": "ms"}


def uploaded(client, text=CLICKS):
    """The address at which it is confirmed."""
    return client.post("/logs/new/", {"file": as_file(text)}).url


def test_a_file_is_previewed_with_a_guess_and_then_imported(staff_client):
    address = uploaded(staff_client)
    preview = staff_client.get(address)
    assert {role: preview.context["form"][role].value() for role in COLUMNS} == COLUMNS
    assert "<td>0.2</td>" in preview.text
    assert not StoredLog.objects.exists()

    staff_client.post(address, CHOSEN)
    log = worked(StoredLog.objects.get())
    assert log.load().reward.tolist() == [0, 0, 0, 0, 1] * 8
    page = words(staff_client.get(log.get_absolute_url()))
    assert "This log of 40 decisions can evaluate a policy but not fit a scenario." in page
    assert "It has no user ids" in page
    assert not Upload.objects.exists()
    assert "clicks.csv" in words(staff_client.get("/logs/?q=click&source=file"))


def test_confirming_again_starts_nothing_even_once_the_file_has_gone(staff_client):
    address = uploaded(staff_client)
    first, second = (staff_client.post(address, CHOSEN).url for _ in range(2))
    worked(StoredLog.objects.get())
    assert first == second == staff_client.post(address, CHOSEN).url
    assert Job.objects.count() == 1


def test_an_upload_is_confirmed_only_by_its_owner(staff_client):
    address = uploaded(staff_client)
    staff_client.force_login(staff_member("analyst"))
    for each in (address, f"/logs/new/{uuid4()}/"):
        assert "Upload it again" in words(staff_client.post(each, CHOSEN, follow=True))
    assert not Job.objects.exists()


def test_an_incomplete_mapping_is_refused_at_its_field(staff_client):
    response = staff_client.post(uploaded(staff_client), CHOSEN | {"reward": ""})
    assert list(response.context["form"].errors) == ["reward"]
    assert not Job.objects.exists()


def test_a_refusal_names_row_and_column_and_another_mapping_cures_it(staff_client):
    log = imported("item,click,propensity,chance\n" + "a,0,0.5,0.5\n" * 30 + "b,1,0,0.25\n")
    page = words(staff_client.get(log.get_absolute_url()))
    assert "Row 32, column 'propensity'" in page
    assert "Correct the columns" in page
    assert log.contents is None
    assert not LogPiece.objects.exists()

    address = f"/logs/{log.pk}/columns/"
    assert staff_client.get(address).context["form"]["reward"].value() == "click"
    staff_client.post(address, CHOSEN | {"propensity": "chance"})
    # It is queued again, so this one comes too late.
    staff_client.post(address, CHOSEN)
    log = worked(StoredLog.objects.get())
    assert log.contents.propensities == (0.25, 0.5)
    assert not log.is_refused


def test_an_ambiguous_date_is_settled_by_the_date_order(staff_client):
    log = imported("day,click\n01/02/2024,1\n", {"time": "day", "reward": "click"})
    assert "01/02/2024" in log.refusal
    chosen = {"time": "day", "reward": "click", "dwell_unit": "ms", "date_order": "dmy"}
    staff_client.post(f"/logs/{log.pk}/columns/", chosen)
    assert worked(StoredLog.objects.get()).contents.period[0] == datetime(2024, 2, 1, tzinfo=UTC)


def test_a_worker_that_has_lost_its_lease_stores_nothing_and_the_next_stores_all():
    log = queued_import()
    lease = claim(log.pk)
    cancel_job(log.job, None)
    execute(lease)
    assert not LogPiece.objects.exists()
    retry_job(log.job, None)
    assert len(worked(log).load()) == 40


def test_the_serving_log_is_taken_for_whole_days_without_simulated_traffic(staff_client):
    tip = {"id": "t", "is_overdue": False, "task_age_days": 1, "priority": 2}
    served = {"user_id": "u", "hour": 9, "candidates": [tip], "tip_id": "t", "propensity": 1}
    for day, simulated in ((1, False), (2, False), (2, True), (3, False)):
        at = datetime(2026, 1, day, 23, 59, tzinfo=UTC)
        policy = PolicyVersion.objects.get(name="random")
        Decision.objects.create(policy=policy, created_at=at, simulated=simulated, reward=day, **served)
    form = {"policy": "random", "first_day": "2026-01-02", "last_day": "2026-01-02", "once": "x"}
    for _ in range(2):
        staff_client.post("/logs/new/serving/", form)
    log = worked(StoredLog.objects.get())
    assert log.load().reward.tolist() == [2]
    page = words(staff_client.get(log.get_absolute_url()))
    assert "can neither evaluate a policy nor fit a scenario" in page
    assert "1 record that came from simulated traffic" in page


def test_deleting_is_confirmed_and_leaves_nothing_but_an_audit_record(staff_client):
    address = f"/logs/{evaluated().log_id}/delete/"
    assert "40 decisions and 1 evaluation will be removed" in words(staff_client.get(address))
    staff_client.post(address)
    assert not Job.objects.exists()
    assert not LogPiece.objects.exists()
    assert LogEntry.objects.latest("pk").change_message == "Decisions: 40. Evaluations: 1."


def test_a_log_in_use_is_not_deleted_and_a_stopped_one_takes_its_file_along(staff_client):
    log = queued_import()
    assert "Cancel that first" in words(staff_client.post(f"/logs/{log.pk}/delete/", follow=True))
    cancel_job(log.job, None)
    staff_client.post(f"/logs/{log.pk}/delete/")
    assert not StoredLog.objects.exists()
    assert not Upload.objects.exists()


def test_a_reward_named_like_a_cost_is_questioned(staff_client):
    address = uploaded(staff_client, CLICKS.replace("click", "loss"))
    assert staff_client.get(address).context["form"]["cost"].value() == "loss"
    questioned = staff_client.post(address, CHOSEN | {"reward": "loss"})
    assert "named like a cost" in words(questioned)
    assert 'name="higher_is_better"' in questioned.text
    staff_client.post(address, CHOSEN | {"reward": "", "cost": "loss"})
    assert worked(StoredLog.objects.get()).load().reward.min() == -1


def test_a_refusal_names_no_flag_of_the_command(staff_client):
    log = imported("did,dwell\ndone,30\ndone,200\n", {"reaction": "did", "dwell": "dwell"})
    assert "Set the dwell unit." in words(staff_client.get(log.get_absolute_url()))


def test_stored_warnings_and_advice_name_no_flag_of_the_command():
    doubted = evaluated(imported(CLICKS.replace("click", "loss"), COLUMNS | {"reward": "loss"}))
    assert "map it as the cost. If more is, say so." in doubted.result.advice
    turned = imported("1:0:0.5 | a\n2:-1:0.5 | a\n", {"action": "action", "reward": "cost"})
    assert turned.contents.warnings[-1].endswith("say so.")


def test_a_log_of_vowpal_wabbit_needs_no_choices(staff_client):
    address = uploaded(staff_client, "1:0:0.5 | a\n| b\n2:-1:0.5 | a b | c\n")
    guess = staff_client.get(address).context["form"].initial
    staff_client.post(address, {role: header for role, header in guess.items() if header})
    log = worked(StoredLog.objects.get())
    assert log.load().reward.tolist() == [0, 1]
    assert "not decisions were left out: 1" in words(staff_client.get(log.get_absolute_url()))


@pytest.mark.parametrize(("at_upload", "query"), [("Q&A", ""), ("", "?sheet=Q%26A")])
def test_a_sheet_is_chosen_at_upload_or_from_the_preview(staff_client, at_upload, query):
    header = list(COLUMNS.values())
    book = workbook(**{"First": [header, ["a", 1, 0.5]], "Q&A": [header, ["a", 7, 0.5]]})
    address = staff_client.post(
        "/logs/new/", {"file": SimpleUploadedFile("a.xlsx", book), "sheet": at_upload}
    ).url
    assert (query or "?sheet=First") in staff_client.get(address).text
    staff_client.post(address + query, CHOSEN)
    assert worked(StoredLog.objects.get()).load().reward.tolist() == [7]
