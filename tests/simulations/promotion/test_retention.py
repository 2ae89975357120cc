"""A run in which the candidate loses users is evidence against it."""

import pytest
from django.urls import reverse

from policies.models import ActivePolicy
from policies.selectors import version_named
from simulations.promotion.gaps import Gap
from simulations.promotion.proposals import propose
from simulations.records.result import Difference, Outcome
from simulations.runs.deletion import delete_run
from tests.harness.api import Caller, refusal
from tests.harness.findings import closed_night
from tests.harness.nagging import nagger_against_tactful
from tests.harness.pages import words
from tests.harness.runs import finished_run
from tests.harness.schedules import small_schedule

pytestmark = pytest.mark.django_db


@pytest.fixture
def world():
    return {"scenario": nagger_against_tactful(), "n_users": 200, "n_rounds": 20}


def test_more_reward_and_fewer_users_demands_a_reason_and_the_record_says_why(staff_client, world):
    run, api = finished_run(policies=["tactful", "nagger"], **world), Caller("maintainer")
    assert propose(run, "nagger").evidence.run.comparison.outcome == "better"
    body = {"policy": "nagger", "run_id": str(run.pk)}
    assert "speaks against nagger" in refusal(api("POST", "/promotions", body), 422)["fields"]["reason"]

    record = api("POST", "/promotions", body | {"reason": "We know."}).json()
    assert "“loses users”, not “better”" in record["shortfalls"][0]
    assert "and it loses users" in words(staff_client.get(record["url"]))
    markdown = staff_client.get(reverse("promotion:download", args=[record["id"]])).text
    assert "| nagger | loses users; retention −" in markdown
    assert "Loses users" in words(staff_client.get(version_named("nagger").get_absolute_url()))


def test_it_is_contrary_whichever_was_the_baseline_and_after_a_nights_run_is_gone(staff_client, world):
    for policies in (["tactful", "nagger"], ["nagger", "tactful"], ["random", "tactful", "nagger"]):
        finished_run(policies=policies, **world)
    delete_run(closed_night(small_schedule(challengers=["nagger"], **world), 0).run, None)

    others = propose(None, "nagger").evidence.others
    assert [(each.outcome, each.contrary) for each in others] == [("loses users", True)] * 4
    assert all(each.difference > 0 > each.retention.interval[1] for each in others)
    page = staff_client.get(reverse("promotion:new", query={"policy": "nagger"}))
    assert words(page).count("Loses users Contrary") == 4

    ActivePolicy.objects.update(version=version_named("nagger"))
    assert all(each.retention.mean > 0 for each in propose(None, "tactful").evidence.others)


def test_beside_a_third_baseline_a_candidate_that_loses_users_to_it_gains_no_evidence():
    def gap(reward, retention):
        kept = Difference(mean=retention, interval=(retention - 0.02, retention + 0.02))
        return Gap(Outcome.BETTER, reward, (reward - 0.01, reward + 0.01), kept)

    assert gap(0.2, 0).beyond(gap(0.1, 0)).standing == "better"
    assert gap(0.2, -0.03).beyond(gap(0.1, 0)) is None
    assert gap(0.1, -0.1).beyond(gap(0.1, 0)).is_contrary
