import pytest

from oo_admin.figures import signed
from oo_admin.jobs.execution import execute_here
from policies.algorithms.catalog import MODEL, PolicySpec
from policies.services import register, with_rules
from simulations.tuning.models import Tuning
from tests.harness.access import staff_member
from tests.harness.pages import charts, csv_rows, words
from tests.harness.tunings import SMALL, finished_tuning

FORM = SMALL | {
    "policy": "random", "proposer": "search", "scenario": "indifferent",
    "tasks_per_round": 8, "seed": 1, "once": "token",
}  # fmt: skip


def test_a_form_sent_twice_starts_one_cycle_whose_progress_is_polled_until_it_ends(staff_client):
    assert "/tuning/new/?policy=random" in staff_client.get("/policies/random/").text
    assert "/tuning/new/" not in staff_client.get("/policies/oracle/").text
    staff_client.post("/tuning/new/", FORM)
    page = staff_client.post("/tuning/new/", FORM, follow=True)
    tuning = Tuning.objects.get()
    poll = f"/tuning/{tuning.pk}/progress/"
    assert poll in page.text
    assert "0%" in words(staff_client.get(poll))
    assert staff_client.get(f"/tuning/{tuning.pk}/result.json").status_code == 404

    execute_here(tuning.job)
    assert "oo:reload" in staff_client.get(poll)["HX-Trigger"]
    assert "Keep the policy as it is" in words(staff_client.get(tuning.get_absolute_url()))
    assert "No change" in words(staff_client.get("/tuning/?q=random&sort=standing"))


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"policy": "oracle"}, "policy"),
        ({"proposer": "command"}, "proposer"),
        ({"n_samples": 1}, "n_samples"),
        ({"n_users": 10**30}, "n_users"),
        ({"seed": 10**30}, "seed"),
    ],
)
def test_bad_input_is_marked_and_starts_nothing(staff_client, settings, change, field):
    settings.OO_LLM_COMMAND = ""
    assert list(staff_client.post("/tuning/new/", FORM | change).context["form"].errors) == [field]
    assert not Tuning.objects.exists()


def test_the_form_takes_a_command_only_from_the_operator(staff_client, settings):
    settings.OO_LLM_COMMAND = "echo secret"
    posted = FORM | {"proposer": "command", "proposer_command": "echo mine"}
    page = staff_client.post("/tuning/new/", posted, follow=True)
    assert Tuning.objects.get().model.command == "echo secret"
    assert "secret" not in page.text + staff_client.get("/tuning/new/").text


def test_a_model_as_the_policy_starts_with_a_model_as_the_proposer(staff_client, settings):
    settings.OO_LLM_COMMAND = "true"
    register(PolicySpec(name="talker", algorithm=MODEL), None)
    for policy, proposer in (("talker", "command"), ("random", "search")):
        assert (
            staff_client.get(f"/tuning/new/?policy={policy}").context["form"]["proposer"].value() == proposer
        )


def test_the_form_tells_the_number_of_calls_before_any_is_made(staff_client, settings):
    settings.OO_LLM_COMMAND, settings.OO_LLM_MAX_CALLS = "true", 500
    register(PolicySpec(name="talker", algorithm=MODEL), None)
    for query, told in (
        ("policy=random", "makes no calls"),
        ("policy=random&proposer=command", "makes one call"),
        ("policy=talker", "at most 293 calls"),
        ("policy=talker&n_users=10&n_samples=2", "at most 65 calls"),
        ("policy=talker&n_users=100", "could take 805 calls"),
        ("policy=talker&seed=x", "Seed: Enter a whole number"),
    ):
        assert told in words(staff_client.get(f"/tuning/new/?{query}"))


def test_a_proposal_is_shown_with_the_gain_of_the_third_set_until_it_is_adopted(staff_client):
    tuning = finished_tuning()
    url, outcome = tuning.get_absolute_url(), tuning.outcome
    page = staff_client.get(url)
    assert outcome.edits[0].rationale in words(page)
    assert f"All users {signed(outcome.gain.difference)}" in words(page)
    [figure] = charts(page).values()
    assert figure["data"][0]["x"] == [outcome.gain.difference]
    assert url in staff_client.get("/").text
    [row] = csv_rows(staff_client.get("/tuning/?format=csv&standing=staged"))
    assert (row["Outcome"], float(row["Gain"])) == ("staged", outcome.gain.difference)

    refused = staff_client.post(f"{url}adopt/", {"name": "linucb-v1"}, follow=True)
    assert "Nothing was adopted. There is already a policy named" in words(refused)
    assert "Adopted as mine by admin" in words(
        staff_client.post(f"{url}adopt/", {"name": "mine"}, follow=True)
    )
    assert url not in staff_client.get("/").text
    assert url in staff_client.get("/policies/mine/").text

    staff_client.force_login(staff_member("maintainer"))
    assert "Someone else had already" in words(staff_client.post(f"{url}adopt/", follow=True))


def test_a_proposal_that_is_out_of_date_can_only_be_rejected(staff_client):
    tuning = finished_tuning()
    url = tuning.get_absolute_url()
    with_rules(tuning.version, [], None)
    page = staff_client.get(url)
    assert "Out of date" in words(page)
    assert "/adopt/" not in page.text
    assert "policy=random-v2" in page.text
    page = staff_client.post(f"{url}reject/", {"reason": "<b>Late</b>"}, follow=True)
    assert "“<b>Late</b>”" in words(page)


def test_a_report_shows_what_would_have_passed_and_cannot_be_adopted(staff_client):
    url = finished_tuning(report_only=True).get_absolute_url()
    page = staff_client.get(url)
    assert "What would have passed" in words(page)
    assert "/adopt/" not in page.text
    assert "Nothing was adopted" in words(staff_client.post(f"{url}adopt/", follow=True))
    assert url not in staff_client.get("/").text
