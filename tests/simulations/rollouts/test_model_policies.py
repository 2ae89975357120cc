"""A language model in the registry: edited and evaluated like any version, and refused everywhere else."""

import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from oo_admin.errors import InvalidInput
from oo_admin.jobs.execution import execute_here
from policies.algorithms.catalog import MODEL, PolicySpec
from policies.selectors import active_version, version_named
from policies.services import register, set_active
from policies.serving.selectors import why_not_served
from simulations.rollouts.models import Evaluation
from simulations.rollouts.services import episodes_of
from simulations.runs.requests import freeze
from tests.harness.pages import words

pytestmark = pytest.mark.django_db

LINE = "Show <b>late</b> work first."
# It plays otherwise if the line reaches it.
OBEYS = "grep -q 'late</b> work' && echo '[1, 1]' || echo '[0, 0]'"


@pytest.fixture
def planner(monkeypatch):
    monkeypatch.setattr("oo_admin.commands.migrate", lambda: None)
    return register(PolicySpec(name="planner", algorithm=MODEL, prose=(LINE,)), None)


def rollout(*arguments):
    out = StringIO()
    call_command("rollout", *arguments, "--n-rounds=2", stdout=out, stderr=StringIO())
    return out.getvalue()


def test_it_is_created_and_edited_by_hand(staff_client):
    fields = {"name": "planner", "algorithm": MODEL, "playbook": f" {LINE}\r\n\r\n"}
    page = staff_client.post("/policies/new/", fields, follow=True)
    assert version_named("planner").spec.prose == (LINE,)
    assert "<b>late" not in page.text
    assert "/evaluations/new/?policy=planner" in page.text

    edit = "/policies/planner/new-version/"
    assert staff_client.get(edit).context["form"]["playbook"].value() == LINE
    refused = staff_client.post(edit, fields | {"name": "next", "playbook": f"{LINE}\nWhich one?"})
    assert "Rule 2: It asks a question" in words(refused)
    page = staff_client.post(edit, fields | {"name": "next", "playbook": f"{LINE}\nBe brief."}, follow=True)
    assert "Added: Be brief." in words(page)


def test_only_a_model_takes_prose_and_it_takes_nothing_else():
    with pytest.raises(InvalidInput, match="Only a language model"):
        register(PolicySpec(name="mine", algorithm="random", prose=(LINE,)), None)
    with pytest.raises(InvalidInput, match="no settings other"):
        register(PolicySpec(name="mine", algorithm=MODEL, feature_set="base"), None)


def test_runs_serving_and_promotion_refuse_it_and_forms_do_not_offer_it(planner, staff_client):
    reason = "planner is a language model"
    with pytest.raises(InvalidInput, match=reason):
        freeze({"policies": ["random", "planner"]})
    with pytest.raises(InvalidInput, match=reason):
        set_active(planner, active_version())
    assert reason in why_not_served(planner.spec)
    for url in ("/runs/new/", "/sweeps/new/"):
        page = staff_client.get(url).text
        assert "egreedy-v1" in page
        assert "planner" not in page


def test_the_command_line_adds_its_playbook(planner, tmp_path):
    assert LINE in json.loads(rollout("prompt", "--seed=0", "--policy=planner"))["messages"][0]["content"]
    assert "playbook" not in rollout("prompt", "--seed=0")
    rollout(
        "evaluate", "--policy=planner", "--seeds=0", "--completion-command", OBEYS, "--output-dir", tmp_path
    )
    result = json.loads((tmp_path / "result.json").read_text())
    assert (result["policy"], result["label"], result["episodes"][0]["plan"]) == (
        "planner",
        "planner",
        [1, 1],
    )
    with pytest.raises(CommandError, match=r"not a language model.*Choose from planner"):
        rollout("prompt", "--seed=0", "--policy=random")


def test_the_form_evaluates_it(planner, staff_client, settings):
    settings.OO_LLM_COMMAND = OBEYS
    sizes = {"n_seeds": 1, "first_seed": 0, "n_rounds": 2, "tasks_per_round": 4, "goal_threshold": 0.5}
    fields = {"player": "command", "policy": "planner", "label": "Mine", "scenario": "default", **sizes}
    url = staff_client.post("/evaluations/new/", fields).url
    evaluation = Evaluation.objects.get()
    execute_here(evaluation.job)
    assert episodes_of(evaluation)[0].plan == (1, 1)
    assert "policy=planner" in staff_client.get(url).text
    assert url in staff_client.get("/evaluations/?q=planner").text
