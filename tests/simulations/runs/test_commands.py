import json
import re
from collections import Counter

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from scipy import stats

from oo_admin.jobs.models import Job
from policies.algorithms.fixed_rules import Random
from simulations.runs import result_file, work
from simulations.runs.models import EventBatch, Run
from simulations.runs.services import start_run
from tests.harness.engine import FailingPolicy, config_of

pytestmark = pytest.mark.django_db(transaction=True)

EVENT_FIELDS = {
    **dict.fromkeys(["user_id", "persona", "policy", "tip_id", "tip_content", "action"], str),
    **dict.fromkeys(["round", "priority", "dwell_ms", "hour", "day_of_week"], int),
    **dict.fromkeys(["task_age_days", "reward", "propensity"], float),
    "is_overdue": bool,
}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "result.json"


def simulate(flags, out):
    call_command("simulate", "--out", str(out), *flags.split())
    return json.loads(out.read_text())


def refusal(status, command, *arguments):
    with pytest.raises(CommandError) as caught:
        command(*arguments)
    assert caught.value.returncode == status
    return str(caught.value)


def reward_of(event):
    if event["action"] != "done":
        return {"dismiss": -1.0, "snooze": 0.1}[event["action"]]
    edges = [(14_999, -0.3), (120_000, 1.0), (600_000, 0.6), (np.inf, 0.3)]
    return next(reward for edge, reward in edges if event["dwell_ms"] <= edge)


def test_the_defaults_give_a_file_with_every_promised_field(out, capsys):
    file = simulate("--no-llm", out)
    assert (file["format"], file["judge_mode"], file["run_id"]) == (1, "rule", str(Run.objects.get().pk))
    for moment in ("started_at", "finished_at"):
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", file[moment])
    config = {"n_users": 5, "n_rounds": 20, "tasks_per_round": 8, "seed": 42, "use_llm": False}
    assert file["config"] == file["config"] | config | {"policies": ["linucb-v1", "egreedy-v1"]}
    assert file["verdict"]["baseline"] == "linucb-v1"
    assert file["verdict"]["sentence"] in capsys.readouterr().out
    promised = {"outcome", "difference", "interval", "p_value", "users_needed"}
    assert file["verdict"]["comparisons"]["egreedy-v1"].keys() >= promised
    assert len(file["events"]) == 200
    for event in file["events"]:
        assert {name: type(value) for name, value in event.items()} == EVENT_FIELDS


def test_every_figure_in_the_file_can_be_recomputed_from_its_events(out):
    names = ["random", "thompson-v1", "oracle"]
    file = simulate(f"--n-users 501 --n-rounds 4 --policies {' '.join(names)}", out)
    assert Run.objects.get().shards.count() == 3
    rewards = np.full((3, 4, 501), np.nan)
    for event in file["events"]:
        assert event["reward"] == reward_of(event)
        assert (event["propensity"] is None) == (event["policy"] == "thompson-v1")
        rewards[names.index(event["policy"]), event["round"], int(event["user_id"][1:])] = event["reward"]

    for name, own in zip(names, rewards, strict=True):
        summary, events = file["summary"][name], [each for each in file["events"] if each["policy"] == name]
        assert summary["n_pulls"] == len(events) == own.size
        assert (summary["total_reward"], summary["mean_reward"]) == pytest.approx((own.sum(), own.mean()))
        assert summary["cumulative_rewards"] == pytest.approx(own.sum(axis=1).cumsum())
        assert summary["action_counts"] == Counter(event["action"] for event in events)
        for persona in {event["persona"] for event in events}:
            earned = [event["reward"] for event in events if event["persona"] == persona]
            expected = {"reward": sum(earned), "n": len(earned)}
            assert file["persona_breakdown"][persona][name] == pytest.approx(expected)
        if name != "random":
            test = stats.ttest_rel(own.mean(axis=0), rewards[0].mean(axis=0))
            interval = file["verdict"]["comparisons"][name]["interval"]
            assert interval == pytest.approx(test.confidence_interval(0.975))
    assert file["winner"] == names[rewards[:2].sum(axis=(1, 2)).argmax()]


def test_no_events_leaves_them_in_the_database_for_result_to_write(out):
    short, short_text = simulate("--no-events", out), out.read_text()
    call_command("result", short["run_id"], "--no-events", "--out", str(out))
    assert out.read_text() == short_text
    call_command("result", short["run_id"], "--out", str(out))
    full = json.loads(out.read_text())
    assert len(full.pop("events")) == 200
    assert full == short


def test_shards_that_pause_after_every_round_give_the_same_result(out, monkeypatch):
    straight = simulate("--n-rounds 4", out)
    monkeypatch.setattr(work, "TURN_SECONDS", -1)
    paused = simulate("--n-rounds 4", out)
    assert (paused["events"], paused["summary"]) == (straight["events"], straight["summary"])


def test_the_smallest_run_prints_what_is_undefined(out, capsys):
    file = simulate("--n-users 1 --n-rounds 1 --tasks-per-round 1", out)
    assert file["verdict"]["comparisons"]["egreedy-v1"]["interval"] is None
    assert "undefined" in capsys.readouterr().out


def test_fail_if_worse_exits_3_and_still_writes_the_file(out):
    flags = "--n-users 100 --no-events --policies oracle random"
    assert "random" in refusal(3, simulate, f"{flags} --fail-if-worse", out)
    assert json.loads(out.read_text())["verdict"]["comparisons"]["random"]["outcome"] == "worse"
    assert simulate(flags, out)["winner"] == "random"
    assert simulate("--n-users 100 --policies random oracle --fail-if-worse", out)["winner"] == "random"


def test_an_invalid_verdict_exits_1_ahead_of_the_gate_and_still_writes_the_file(out, monkeypatch):
    sound = work.Simulation.of

    def with_failures(config, users, judge):
        simulation = sound(config, users, judge=judge)
        simulation.policies[2] = FailingPolicy(Random(), len(users))
        return simulation

    monkeypatch.setattr(work.Simulation, "of", with_failures)
    flags = "--n-users 100 --fail-if-worse --policies oracle random random@broken"
    assert "invalid" in refusal(1, simulate, flags, out)
    file = json.loads(out.read_text())
    assert [each["outcome"] for each in file["verdict"]["comparisons"].values()] == ["worse", "invalid"]
    assert (file["winner"], file["summary"]["random@broken"]["failures"]) == (None, 2000)


@pytest.mark.parametrize(
    "flags",
    [
        "--n-users 0",
        "--n-users 1000001",
        "--n-users 1000000 --n-rounds 251",
        "--n-rounds 0",
        "--n-rounds 10001",
        "--tasks-per-round 0",
        "--tasks-per-round 101",
        "--seed -1",
        f"--seed {2**53}",
        "--min-effect -0.1",
        "--min-effect nan",
        "--min-effect inf",
        "--policies nobody",
        "--policies random random",
        "--policies random@",
        "--policies random@a@b",
        "--policies " + " ".join(f"random@{copy}" for copy in range(13)),
        "--scenario nowhere",
        "--out .",
        "--out no-such-folder/result.json",
    ],
)
def test_bad_input_exits_2_names_the_flag_and_stores_nothing(flags, out):
    assert refusal(2, simulate, flags, out).startswith(flags.split()[0] + ": ")
    assert not Job.objects.exists()
    assert not out.exists()


@pytest.mark.parametrize("run_id", ["", "seven", "00000000-0000-0000-0000-000000000000"])
def test_result_refuses_an_unknown_run(run_id):
    assert refusal(2, call_command, "result", run_id).startswith("RUN_ID: ")


def test_result_of_an_unfinished_run_exits_1():
    run = start_run(config_of("random"), here=True)
    assert "is queued" in refusal(1, call_command, "result", str(run.pk))


def test_result_without_stored_events_leaves_the_earlier_file_alone(out):
    file = simulate("", out)
    EventBatch.objects.all().delete()
    assert "--no-events" in refusal(2, call_command, "result", file["run_id"], "--out", str(out))
    assert json.loads(out.read_text()) == file


def test_ctrl_c_while_writing_leaves_no_file_and_says_how_to_get_it(out, monkeypatch, capsys):
    def interrupt(run):
        raise KeyboardInterrupt

    monkeypatch.setattr(result_file, "event_batches", interrupt)
    with pytest.raises(SystemExit, match="130"):
        simulate("", out)
    assert f"oo-admin result {Run.objects.get().pk}" in capsys.readouterr().err
    assert not list(out.parent.iterdir())
