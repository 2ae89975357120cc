"""Training from the console, the API and the command line, and the policy's life afterwards."""

import html
import json

import pytest
from django.core.management import call_command

from oo_admin.commands import BadInput
from policies.algorithms.catalog import BUILT_IN
from policies.selectors import version_named
from policies.services import with_rules
from policies.serving.models import Decision, UserState
from simulations.promotion.proposals import propose
from simulations.training.models import Training
from tests.harness.api import Caller, refusal
from tests.harness.declared_worlds import task_world
from tests.harness.pages import charts, words
from tests.harness.policies import rules_of
from tests.harness.runs import finished_run
from tests.harness.serving import ServeCaller, candidate, reward_body, score_body
from tests.harness.stored_logs import imported_tips, worked
from tests.harness.sweeps import finished_sweep
from tests.harness.trainings import FEW_TERMS, finished_training, training_run
from tests.harness.trials import is_tried, started

pytestmark = pytest.mark.django_db


def test_from_the_form_to_a_comparison_on_new_users(staff_client):
    assert "nothing to train on yet" in words(staff_client.get("/training/new/"))
    run = training_run(seed=42)
    fields = {"name": "mine", "source": f"run:{run.pk}", "terms": "bias\r\npriority", "epsilon": "0.1"}
    refused = staff_client.post("/training/new/", fields | {"epsilon": "2"})
    assert list(refused.context["form"].errors) == ["epsilon"]

    address = staff_client.post("/training/new/", fields).url
    assert "Cancel" in words(staff_client.get(address))
    worked(Training.objects.get())
    page = staff_client.get(address)
    for phrase in (
        "600 rewards from 60 users",
        "the scenario “default”, with seed 42",
        "picks 10.0% of its tips",
    ):
        assert phrase in words(page)
    assert len(charts(page)) == 1
    assert address in staff_client.get("/policies/mine/").text
    assert "mine" in words(staff_client.get("/training/"))

    link = page.context["next"].compare
    assert f'href="{html.escape(link)}"' in page.text
    form = staff_client.get(link).context["form"]
    assert [form[name].value() for name in ("baseline", "challengers", "seed")] == [
        "egreedy-v1",
        ["mine"],
        "43",
    ]
    assert staff_client.get("/runs/new/?challengers=mine").context["form"]["seed"].value() == 43
    assert staff_client.get("/training/new/?parent=mine").context["form"]["name"].value() == "mine-v2"


def test_the_api_trains_once_for_each_key():
    api = Caller("maintainer")
    body = {"name": "mine", "run": str(training_run().pk), "terms": FEW_TERMS}
    first = api("POST", "/trainings", body, **{"Idempotency-Key": "a"}).json()
    assert "queued" in refusal(api("GET", f"/trainings/{first['id']}/result"), 409)["detail"]
    worked(Training.objects.get())
    again = api("POST", "/trainings", body, **{"Idempotency-Key": "a"}).json()
    assert (again["id"], again["status"], again["policy"]) == (first["id"], "done", "mine")
    assert api.get(f"/trainings/{first['id']}/result")["prior"]["terms"] == list(FEW_TERMS)
    assert [each["name"] for each in api.every_item("/trainings?status=done")] == ["mine"]
    assert "name" in refusal(api("POST", "/trainings", body), 422)["fields"]
    assert "exactly one source" in refusal(api("POST", "/trainings", body | {"served": True}), 422)["detail"]


def test_the_command_registers_the_name_and_writes_the_result(tmp_path, capsys):
    log = imported_tips(n_users=60, n_rounds=5)
    call_command(
        "policy", "train", "mine", "--log", log.name, "--forgetting=0.02", f"--out={tmp_path}/out.json"
    )
    result = json.loads((tmp_path / "out.json").read_text())
    assert (result["policy"], result["n_users"], result["parameters"]["forgetting"]) == ("mine", 60, 0.02)
    assert version_named("mine").spec.prior.model_dump(mode="json") == result["prior"]
    assert "Registered mine." in capsys.readouterr().out


def test_the_command_names_the_cause_of_a_refusal():
    for flags, cause in (
        (["--run", "nonsense"], "--run: "),
        (["--log", "gone"], "--log: There is no imported log named 'gone'"),
        (["--served"], "--served: No real decision"),
        (["--run", str(training_run(n_users=5).pk)], "at least 50 users, and there are 5"),
    ):
        with pytest.raises(BadInput, match=cause):
            call_command("policy", "train", "mine", *flags)
    assert version_named("mine") is None


def test_it_is_served_with_exact_propensities_and_shows_whom_a_user_resembles(staff_client):
    finished_training("mine", parameters={"epsilon": 0.5})
    serve = ServeCaller("analyst")
    candidates = [candidate("low", priority=1), candidate("high", priority=4)]
    for _ in range(6):
        tip = serve.post("/policies/mine/score", score_body(candidates=candidates))["tip_id"]
        serve.post("/policies/mine/reward", reward_body(tip_id=tip))
    assert set(Decision.objects.values_list("propensity", flat=True)) <= {0.25, 0.75}
    page = staff_client.get(UserState.objects.get().get_absolute_url())
    assert "Whom they resemble" in words(page)
    assert sum(chance for _, _, chance in page.context["kinds"]) == pytest.approx(1)


def test_promotion_warns_of_a_policy_that_does_not_explore():
    finished_training("sure", parameters={"epsilon": 0})
    finished_training("curious")
    run = finished_run(policies=["egreedy-v1", "sure", "curious"])
    for name in "sure", "curious":
        assert any("does not explore" in each for each in propose(run, name).evidence.warnings) == (
            name == "sure"
        )
    sure = [name for name, spec in BUILT_IN.items() if spec.never_explores]
    assert sure == ["linucb-v1", "linucb-v2", "priority-first"]


def test_promotion_says_when_clients_do_not_send_what_the_policy_needs():
    run = training_run(scenario=task_world(**{"channel=call": 2}), policies=["random"])
    finished_training("mine", run=run.pk, terms=("channel=call", "priority"))
    serve = ServeCaller("analyst")
    serve.post("/active/score", score_body(candidates=[candidate(channel="call")]))
    assert not any("422" in each for each in propose(None, "mine").evidence.shortfalls)
    serve.post("/active/score", score_body())
    opened = propose(None, "mine")
    assert any(
        each.startswith("Recent requests did not send 'channel'") for each in opened.evidence.shortfalls
    )
    serve.post("/active/score", score_body())
    assert propose(None, "mine").digest == opened.digest


def test_it_is_swept_given_rules_tried_live_and_caught_up_on_history():
    version = with_rules(finished_training("mine").version, rules_of("avoid priority 1"), None)
    assert finished_sweep({"epsilon": "0, 0.5"}, policy=version.name).job.status == "done"

    serve = ServeCaller("analyst")
    for user in (users := [f"person-{number}" for number in range(12)]):
        serve.post("/active/score", score_body(user_id=user))
        serve.post("/active/reward", reward_body(user_id=user))
    trial = started(version.name, share=0.5)
    for user in users:
        serve.post("/active/score", score_body(user_id=user))
    caught_up = dict(UserState.objects.filter(policy=version).values_list("user_id", "pulls"))
    assert caught_up == {user: 1 for user in users if is_tried(trial, user)} != {}
