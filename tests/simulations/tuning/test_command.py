import json
import shlex

import pytest
from django.core.management import call_command

from oo_admin.commands import BadInput, WorkFailed
from oo_admin.jobs.models import Job
from oo_admin.llm.usage import usage_of
from policies.algorithms.catalog import MODEL, PolicySpec
from policies.services import register
from simulations.tuning.models import Tuning
from simulations.tuning.services import adopt
from tests.harness.tunings import urgent_scenario

pytestmark = pytest.mark.django_db


@pytest.fixture
def tune(tmp_path, settings):
    settings.ANTHROPIC_API_KEY = settings.OO_LLM_URL = settings.OO_LLM_COMMAND = ""
    scenario, out = tmp_path / "urgent.json", tmp_path / "out.json"
    scenario.write_text(json.dumps(urgent_scenario()))

    def run(*flags):
        small = [
            "--policy=random",
            f"--scenario={scenario}",
            "--n-users=100",
            "--n-rounds=8",
            "--n-samples=4",
        ]
        call_command("tune", *small, f"--out={out}", *flags)
        return json.loads(out.read_text())

    return run


def proposing(*rules):
    edits = [{"kind": "add", "rule": rule, "rationale": "It looked good."} for rule in rules]
    return f"--proposer-command=echo {shlex.quote(json.dumps({'edits': edits}))}"


def test_the_same_seed_gives_the_same_file(tune):
    result = tune("--seed=3", "--edit-budget=1", "--n-samples=3")
    assert tune("--seed=3", "--edit-budget=1", "--n-samples=3") == result
    assert result["seed"] == 3
    low, high = result["validation"]["interval"]
    assert 0 < low < result["validation"]["difference"] < high
    assert result["gain"]["difference"] != result["validation"]["difference"]
    assert (result["accepted"], len(result["edits"]), result["training"]["rollouts"]) == (True, 1, 300)


def test_a_report_passes_and_is_not_accepted(tune):
    result = tune("--report-only", "--edit-budget=1")
    assert (result["passed"], result["accepted"]) == (True, False)
    assert result["edits"]


def test_with_nothing_to_learn_it_succeeds_and_claims_no_figure(tune):
    result = tune("--scenario=indifferent")
    assert (result["accepted"], result["edits"], result["validation"]["interval"]) == (False, [], None)


def test_a_models_edits_meet_the_same_checks(tune):
    result = tune(proposing("avoid priority 3-4", "be nice"))
    assert not result["accepted"]
    assert [each["by"] for each in result["rejected_edits"]] == ["guardrail", "rehearsal"]
    assert "echo" not in json.dumps(result)

    assert tune(proposing("prefer priority 4"))["accepted"]
    tuning = Tuning.objects.get(standing="staged")
    assert usage_of(tuning.pk).calls == 1
    assert adopt(tuning, None).spec.playbook[0].priority == (4, 4)


def test_a_model_that_cannot_play_makes_the_cycle_invalid_and_the_file_is_written(tune, tmp_path):
    register(PolicySpec(name="talker", algorithm=MODEL), None)
    with pytest.raises(BadInput, match="only a model can tune it"):
        tune("--policy=talker")
    with pytest.raises(WorkFailed, match="invalid"):
        tune("--policy=talker", "--proposer-command=echo hello", "--n-users=2", "--n-samples=2")
    assert json.loads((tmp_path / "out.json").read_text())["accepted"] is False


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--policy=nobody", "--policy: There is no policy named 'nobody'"),
        ("--policy=oracle", "--policy: oracle is a reference"),
        ("--scenario=nowhere", "--scenario: There is no scenario"),
        ("--seed=-1", "--seed: Must be from 0"),
        ("--edit-budget=0", "--edit-budget: Must be from 1 to"),
        ("--n-samples=1", "--n-samples: Must be from 2 to"),
        ("--n-users=0", "--n-users: Must be from 2 to"),
        ("--n-users=100000 --n-rounds=200", "--n-users: .* training users fit"),
        ("--proposer=llm", "--proposer: .*ANTHROPIC_API_KEY"),
        ("--proposer=command", "--proposer: .*OO_LLM_COMMAND"),
        ("--proposer=search --proposer-command=true", "--proposer-command: It cannot be used"),
        ("--proposer-command=", "--proposer-command: Must not be empty"),
        ("--out=/", "--out: / is a folder"),
    ],
)
def test_bad_input_is_named_and_stores_nothing(tune, flags, message):
    with pytest.raises(BadInput, match=message):
        tune(*flags.split())
    assert not Job.objects.exists()
