import pytest
from django.contrib.admin.models import LogEntry

from policies.serving.models import Trial
from tests.harness.access import staff_member
from tests.harness.pages import charts, csv_rows, words
from tests.harness.trials import play, started

pytestmark = pytest.mark.django_db

FORM = {
    "challenger": "linucb-v1",
    "share": "7",
    "reward_wait_seconds": "60",
    "reason": "<b>Why</b>",
    "once": "1",
}


def test_a_trial_is_started_once_widened_and_stopped(staff_client):
    assert 'value="linucb-v1" selected' in staff_client.get("/trials/new/?challenger=linucb-v1").text
    assert "Must be above 0." in words(staff_client.post("/trials/new/", FORM | {"share": "0"}))
    (url,) = {staff_client.post("/trials/new/", FORM).url for _ in range(2)}
    assert "One trial runs at a time" in words(staff_client.post("/trials/new/", FORM | {"once": "2"}))
    page = staff_client.get(url)
    assert "7% of real users" in words(page)
    assert "It needs about 429 more users" in words(page)
    assert "<b>Why" not in page.text

    assert "Must be above 7%" in words(staff_client.post(f"{url}share/", {"share": "5"}))
    staff_client.post(f"{url}share/", {"share": "20"})
    assert "admin stopped the trial" in words(staff_client.post(f"{url}stop/", follow=True))
    assert Trial.objects.values_list("share", "status").get() == (0.2, "stopped")
    assert list(LogEntry.objects.order_by("pk").values_list("change_message", flat=True)) == [
        "On 7% of users. <b>Why</b>",
        "Share raised from 7% to 20%.",
        "Stopped.",
    ]


def test_a_win_leads_to_promotion_or_says_who_can(staff_client):
    trial = started()
    play(trial, 0.5)
    page = staff_client.get(trial.get_absolute_url())
    assert "linucb-v1 is better than egreedy-v1" in words(page)
    assert 'id="promote"' in page.text
    assert len(charts(page)) == 1
    assert "Better" in words(staff_client.get("/trials/?practice=False&status=running&q=linucb"))
    (row,) = csv_rows(staff_client.get("/trials/?format=csv"))
    assert (row["Verdict"], float(row["Difference"])) == ("better", pytest.approx(0.5, abs=0.1))
    assert csv_rows(staff_client.get("/trials/?format=csv&practice=True")) == []

    staff_client.force_login(staff_member("analyst"))
    page = staff_client.get(trial.get_absolute_url())
    assert "A maintainer can promote" in words(page)
    assert 'id="promote"' not in page.text
