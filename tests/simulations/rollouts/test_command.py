import json
import shlex
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from oo_admin.jobs.execution import execute_here
from oo_admin.jobs.services import retry_job
from simulations.rollouts.models import Evaluation
from simulations.rollouts.services import episodes_of
from tests.harness.model_servers import AnthropicServer, Error, OpenAIServer, in_turn

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("oo_admin.commands.migrate", lambda: None)
    (tmp_path / "plan.json").write_text("[0, 9, 1]")
    (tmp_path / "prose.txt").write_text("No.")
    (tmp_path / "binary").write_bytes(b"\x89PNG\x00\x00\x01")


def rollout(line, *more):
    """The exit status, and standard output followed by the error."""
    out = StringIO()
    action, *rest = shlex.split(line)
    try:
        call_command("rollout", action, "--n-rounds=3", *rest, *more, stdout=out, stderr=StringIO())
    except CommandError as error:
        return error.returncode, f"{out.getvalue()}{error}"
    return 0, out.getvalue()


def read(path):
    return json.loads(path.read_text())


def test_monitor_prints_each_step_and_writes_a_file_for_each_episode(tmp_path):
    status, out = rollout("monitor --action-plan-file plan.json --seeds '4, 2' --output-dir a/b")

    result = read(tmp_path / "a/b/result.json")
    assert (status, result["seeds"], result["summary"]["complete_rate"]) == (0, [4, 2], 1)
    assert result["episodes"] == [read(tmp_path / f"a/b/episode-{seed}.json") for seed in (4, 2)]
    assert all(step["tip"]["content"] in out for each in result["episodes"] for step in each["steps"])
    assert out.count("clamped from 9") == 2
    assert json.loads(rollout("prompt --seed 4")[1])["messages"] == result["episodes"][0]["messages"]


def test_earlier_results_in_the_folder_are_set_aside(tmp_path):
    rollout("monitor --action-plan-file plan.json --seeds 1,2 --output-dir out")
    (tmp_path / "out/episode-notes.json").write_text("{}")
    assert rollout("replay --action-plan-file plan.json --seed 2 --output-dir out")[0] == 0

    names = {path.name for path in (tmp_path / "out").glob("*.json")}
    assert names == {"result.json", "episode-2.json", "episode-notes.json"}
    assert read(tmp_path / "out/episode-1.json.old")["seed"] == 1


def test_no_result_in_a_folder_is_ever_lost(tmp_path):
    for seed in range(4):
        rollout(f"replay --action-plan-file plan.json --seeds {seed},")
    endings = (".old.1", ".old.2", ".old", "")
    results = [read(tmp_path / f"rollouts/replay/result.json{ending}") for ending in endings]
    assert [each["seeds"] for each in results] == [[0], [1], [2], [3]]


@pytest.mark.django_db(transaction=True)
def test_each_command_has_defaults_and_its_files_have_the_time_and_the_prompt(tmp_path):
    rollout("replay --action-plan-file plan.json")
    rollout("monitor --action-plan-file plan.json")
    rollout("""evaluate --completion-command 'cat > in-$OO_SEED; echo "<think>[1, 1, 1]</think>[2, 0]"'""")
    results = [read(tmp_path / f"rollouts/{name}/result.json") for name in ("replay", "monitor", "evaluate")]
    prompt, episode = json.loads(rollout("prompt")[1]), results[2]["episodes"][0]

    assert [each["seeds"] for each in results] == [[0], [0, 1, 2], [0, 1, 2]]
    assert (results[2]["label"], episode["plan"]) == ("model", [2, 0, None])
    assert prompt["prompt"] == episode["prompt"] == (tmp_path / "in-0").read_text().rstrip("\n")
    assert all(each["created_at_utc"].endswith("+00:00") for each in (*results, prompt, episode))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_completion_is_read_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "answer").write_bytes("Voilà [1]:\r\n```\r\n[2,\r\n0, 1]\r\n```".encode(encoding))
    assert rollout("replay --completion-file answer --seed 1 --output-dir out")[0] == 0
    assert read(tmp_path / "out/episode-1.json")["plan"] == [2, 0, 1]


def test_a_completion_without_a_plan_is_recorded_and_exits_1(tmp_path):
    assert rollout("replay --completion-file prose.txt --seed 1 --output-dir out")[0] == 1
    assert read(tmp_path / "out/result.json")["summary"]["failed_rate"] == 1


@pytest.mark.parametrize(
    ("line", "flag"),
    [
        ("monitor --action-plan-file plan.json --seeds 1,x", "--seeds"),
        ("monitor --action-plan-file plan.json --seeds ''", "--seeds"),
        ("monitor --action-plan-file plan.json --seeds 1,1", "--seeds"),
        ("replay --action-plan-file plan.json --seed -1", "--seed"),
        ("replay --action-plan-file plan.json --seed 1,2", "--seed"),
        ("replay --action-plan-file plan.json --seed 99999999999999999999", "--seed"),
        ("replay --action-plan-file prose.txt --seed 1", "--action-plan-file"),
        ("replay --completion-file missing --seed 1", "--completion-file"),
        ("replay --completion-file binary --seed 1", "--completion-file"),
        ("replay --completion-file . --seed 1", "--completion-file"),
        ("replay --completion-file plan.json --seed 1 --n-rounds 0", "--n-rounds"),
        ("replay --completion-file plan.json --seed 1 --scenario nope", "--scenario"),
        ("evaluate --completion-command ' '", "--completion-command"),
        ("evaluate --llm", "--llm"),
        pytest.param(f"evaluate --completion-command true --label {'a' * 201}", "--label", id="long label"),
    ],
)
def test_bad_input_names_its_flag_and_leaves_nothing(tmp_path, settings, line, flag):
    settings.ANTHROPIC_API_KEY = settings.OO_LLM_URL = ""
    status, out = rollout(line, "--output-dir=out")
    assert (status, out.partition(":")[0]) == (2, flag)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("folder", ["plan.json", "plan.json/below", "taken"])
def test_an_unusable_folder_is_refused_before_the_command_is_run(tmp_path, folder):
    (tmp_path / "taken/result.json").mkdir(parents=True)
    status, out = rollout(f"evaluate --completion-command 'touch ran' --output-dir {folder}")
    assert (status, out.partition(":")[0]) == (2, "--output-dir")
    assert not (tmp_path / "ran").exists()
    assert not Evaluation.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_evaluate_goes_on_after_one_seed_fails_and_is_stored(tmp_path):
    (tmp_path / "policy.sh").write_text(
        'cat > "prompt-$OO_SEED"\n'
        "if [ $OO_SEED = 1 ]; then printf '\\033[2J[/red] broke' >&2; exit 4; fi\n"
        'echo "[$OO_SEED, 0, \\"[bold]\\"]"\n'
    )
    status, out = rollout("evaluate --completion-command 'sh policy.sh' --label mine --output-dir out")

    result = read(tmp_path / "out/result.json")
    assert (status, result["label"]) == (0, "mine")
    assert [each["plan"] for each in result["episodes"]] == [[0, 0, None], None, [2, 0, None]]
    assert result["episodes"][2]["messages"][1]["content"] in (tmp_path / "prompt-2").read_text()
    assert [each.failed for each in episodes_of(Evaluation.objects.get())] == [False, True, False]
    assert "[/red] broke" in out
    assert '"[bold]" is not a position' in out
    assert "\x1b" not in out
    assert "policy.sh" not in json.dumps(result)


@pytest.mark.django_db(transaction=True)
def test_evaluate_exits_1_with_a_result_when_every_seed_fails(tmp_path):
    assert rollout("evaluate --completion-command false --output-dir out")[0] == 1
    summary = read(tmp_path / "out/result.json")["summary"]
    assert (summary["failed_rate"], summary["mean_total_reward"]) == (1, None)


@pytest.mark.django_db(transaction=True)
def test_evaluate_can_ask_the_configured_model_once_for_each_seed(tmp_path, settings):
    with OpenAIServer("As [1] says: [2, 0, 1]") as server:
        server.configure(settings)
        assert rollout("evaluate --llm --seeds 3,4 --output-dir out")[0] == 0
    episodes = read(tmp_path / "out/result.json")["episodes"]
    assert [each["plan"] for each in episodes] == [[2, 0, 1]] * 2
    assert sorted(asked.prompt for asked in server.asked) == sorted(
        e["messages"][1]["content"] for e in episodes
    )


@pytest.mark.django_db(transaction=True)
def test_evaluate_leaves_no_result_when_its_job_fails_and_can_be_retried(tmp_path, settings):
    rollout("replay --action-plan-file plan.json --seed 0 --output-dir out")
    settings.OO_LLM_CONCURRENCY = 1
    revoked = Error(401, "authentication_error", "Revoked.")
    with AnthropicServer(in_turn(*["[2, 0, 1]"] * 3, revoked, "[1, 1, 1]")) as server:
        server.configure(settings)
        status, out = rollout("evaluate --llm --seeds 0,1,2,3 --output-dir out")
        evaluation = Evaluation.objects.get()
        assert status == 1
        assert "Check ANTHROPIC_API_KEY" in out
        assert evaluation.get_absolute_url() in out
        assert not list((tmp_path / "out").glob("*.json"))

        retry_job(evaluation.job, None)
        execute_here(evaluation.job)
    assert [each.plan for each in episodes_of(evaluation)] == [(2, 0, 1)] * 3 + [(1, 1, 1)]
    assert len(server.asked) == 5


def test_a_scenario_that_remembers_is_refused():
    status, out = rollout("prompt --seed 0 --scenario backlog")
    assert (status, "--scenario: The users of 'backlog' remember" in out) == (2, True)
