import json

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from pydantic import ValidationError

from oo_admin.errors import InvalidInput
from oo_admin.jobs.models import Job
from simulations.runs.api_schemas import RunState
from simulations.runs.models import Run
from simulations.runs.new_run import NewRun
from simulations.runs.requests import freeze
from simulations.runs.services import start_run
from simulations.sweeps import requests as sweeps
from tests.harness.model_servers import ScriptedCommand
from tests.simulations.runs.judges.conftest import DONE

pytestmark = pytest.mark.django_db
FORM = {
    **{"baseline": "linucb-v1", "challengers": "egreedy-v1", "scenario": "default", "judge": "llm"},
    **{"n_users": 7, "n_rounds": 11, "tasks_per_round": 8, "seed": 1, "min_effect": 0.01},
}


@pytest.mark.django_db(transaction=True)
def test_a_command_judges_a_run_and_is_never_shown(tmp_path, capsys):
    command, out = ScriptedCommand(tmp_path, f"print(json.dumps({DONE}))").command, tmp_path / "out.json"
    flags = ["--n-users=1", "--n-rounds=2", "--judge-command", f"{command} hunter2", f"--out={out}"]
    call_command("simulate", *flags)

    file, printed = json.loads(out.read_text()), capsys.readouterr().out
    assert (file["judge_mode"], file["config"]["use_llm"]) == ("command", True)
    summary = file["summary"]["linucb-v1"]
    assert (summary["total_reward"], summary["regret"], summary["gap_closed"]) == (2, None, None)
    assert "model-judged" in printed
    assert "Gap closed" not in printed
    assert "hunter2" not in out.read_text() + printed


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--judge llm", "--judge: .*ANTHROPIC_API_KEY"),
        ("--judge command", "--judge: .*OO_LLM_COMMAND"),
        ("--no-llm --judge-command true", "--judge-command: "),
        ("--judge-command true --policies random oracle", "oracle needs the rule judge"),
        ("--judge-command true --n-users 126", "5,040 calls.*allows 125 users"),
    ],
)
def test_a_run_that_cannot_be_judged_is_refused_with_nothing_stored(no_model, flags, words):
    with pytest.raises(CommandError, match=words) as caught:
        call_command("simulate", *flags.split())
    assert caught.value.returncode == 2
    assert not Job.objects.exists()


def test_the_api_chooses_among_configured_judges_and_takes_no_command(model):
    assert NewRun(use_llm=True).frozen().judge.model == model.spec
    assert NewRun(use_llm=True).asks_for(start_run(freeze({"judge": "llm"})))
    with pytest.raises(InvalidInput, match="OO_LLM_COMMAND"):
        NewRun(judge="command").frozen()
    for body in ({"judge_command": "true"}, {"judge": {"mode": "command", "model": {"command": "true"}}}):
        with pytest.raises(ValidationError):
            NewRun(**body)


def test_only_the_configured_command_can_be_run_again(staff_client, settings, rf):
    run = start_run(freeze({"judge": "command"}, judge_command="echo hunter2"))
    assert "hunter2" not in RunState.of(run, rf.get("/")).model_dump_json()
    settings.OO_LLM_COMMAND = "echo other"
    page = staff_client.post(reverse("runs:again", args=[run.pk]), follow=True).text
    assert "given on the command line" in page
    assert Run.objects.count() == 1

    settings.OO_LLM_COMMAND = "echo hunter2"
    staff_client.post(reverse("runs:again", args=[run.pk]))
    assert Run.objects.count() == 2


def test_the_form_shows_the_most_calls_without_making_one(staff_client, model):
    page = staff_client.get(reverse("runs:sizing"), FORM).text
    assert "At most 154" in page
    assert "pilot" not in page
    assert not model.asked

    staff_client.post(reverse("runs:new"), FORM | {"judge": "command"})
    assert not Run.objects.exists()
    staff_client.post(reverse("runs:new"), FORM)
    assert Run.objects.get().config.judge.model == model.spec


def test_a_sweep_takes_no_other_judge(model):
    with pytest.raises(InvalidInput, match="rule judge"):
        sweeps.freeze("linucb-v1", {"alpha": "1, 2"}, judge="llm")
