"""Choosing a target, and reading the answer."""

import json

import pytest

from simulations.logs.models import LogEvaluation
from tests.harness.pages import charts, words
from tests.harness.stored_logs import CLICKS, COLUMNS, evaluated, imported, imported_tips, worked

pytestmark = pytest.mark.django_db


def offered(client, log):
    return [
        key for key, _ in client.get(f"/logs/{log.pk}/evaluate/").context["form"].fields["choice"].choices
    ]


def test_the_page_and_the_file_give_the_estimates_beside_the_logged_mean(staff_client):
    evaluation = evaluated()
    response = staff_client.get(evaluation.get_absolute_url())
    page = words(response)
    assert page.index(evaluation.result.sentence) < page.index("Logged mean 0.200")
    # The weights are 0.625 four times in five, and 2.5: 40² / (32 × 0.625² + 8 × 2.5²).
    assert "25.6 of 40" in page
    logged, ips, *_ = charts(response)["The estimates of the target’s reward, beside the logged mean"]["data"]
    assert (logged["x"], ips["x"]) == ([pytest.approx(0.2)], [pytest.approx(0.5)])
    document = json.loads(staff_client.get(f"{evaluation.get_absolute_url()}result.json").getvalue())
    assert document["estimates"]["ips"]["value"] == pytest.approx(0.5)
    assert evaluation.result.sentence in words(staff_client.get(evaluation.log.get_absolute_url()))


def test_a_column_is_offered_and_a_double_click_starts_one_evaluation(staff_client):
    log = imported(columns=COLUMNS | {"targets": ["propensity"]})
    assert offered(staff_client, log) == ["uniform", "column:propensity", "policy:random"]
    for _ in range(2):
        staff_client.post(f"/logs/{log.pk}/evaluate/", {"choice": "column:propensity", "once": "x"})
    assert worked(LogEvaluation.objects.get()).result.estimates["ips"].value == pytest.approx(0.2)


def test_local_policies_are_offered_where_there_are_candidates(staff_client):
    log = imported_tips(n_users=5, n_rounds=4)
    assert "policy:oracle" not in offered(staff_client, log)
    staff_client.post(f"/logs/{log.pk}/evaluate/", {"choice": "policy:priority-first"})
    assert LogEvaluation.objects.get().target.policy.name == "priority-first"


def test_a_registered_policy_that_does_better_leads_on_to_a_trial(admin_client, staff_client):
    log = imported_tips(n_users=5, n_rounds=4)
    staff_client.post(f"/logs/{log.pk}/evaluate/", {"choice": "policy:priority-first"})
    evaluation = worked(LogEvaluation.objects.get())
    for outcome in ("better", "inconclusive"):
        LogEvaluation.objects.update(stored_result=evaluation.stored_result | {"outcome": outcome})
        page = admin_client.get(evaluation.get_absolute_url()).text
        assert ("/trials/new/?challenger=priority-first" in page) == (outcome == "better")


def test_an_action_that_the_logger_never_takes_is_refused_with_no_retry(staff_client):
    log = imported(CLICKS + "a,0,0.8\n" * 40)
    staff_client.post(f"/logs/{log.pk}/evaluate/", {"choice": "uniform", "actions": 3})
    evaluation = worked(LogEvaluation.objects.get())
    page = words(staff_client.get(evaluation.get_absolute_url()))
    assert "Refused The target takes actions that the logger never could" in page
    assert "Retry" not in page
    assert staff_client.get(f"{evaluation.get_absolute_url()}result.json").status_code == 404


def test_a_log_without_propensities_says_why_it_cannot_evaluate(staff_client):
    log = imported(CLICKS, {"reward": "click"})
    response = staff_client.post(f"/logs/{log.pk}/evaluate/", {"choice": "uniform"}, follow=True)
    assert "This log has no propensities" in words(response)
    assert not LogEvaluation.objects.exists()
