"""Stored runs whose users remember: their pages, and every kind of judge and policy."""

import io
import json
from collections import Counter
from dataclasses import replace

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from oo_admin.errors import InvalidInput
from oo_admin.jobs.execution import execute_here
from policies.algorithms.catalog import BUILT_IN, REMOTE, PolicySpec
from policies.remote.service import read_service
from simulations.runs import work
from simulations.runs.explorer.search import EventFilter, find_events
from simulations.runs.explorer.table_files import TABLES
from simulations.runs.file_judging.models import Wave
from simulations.runs.file_judging.selectors import open_wave
from simulations.runs.file_judging.services import apply_responses
from simulations.runs.models import Run
from simulations.runs.requests import freeze
from simulations.runs.result_file import result_json
from simulations.runs.selectors import result_of, tally_of
from simulations.runs.services import start_run
from simulations.runs.what_if import changed_verdict
from simulations.stats.what_if import Assumptions
from tests.harness.memory import ALWAYS, NAGGER, TACTFUL, nagging_world, world_of
from tests.harness.model_servers import ScriptedCommand
from tests.harness.policy_service import PolicyService
from tests.harness.runs import finished_run
from tests.harness.trainings import finished_training

pytestmark = pytest.mark.django_db

LEAVERS = world_of({"quit": {"bias": -3, "times_shown": 3}})


def file_of(run):
    run = Run.objects.get(pk=run.pk)
    return json.loads("".join(result_json(run, result_of(run), with_events=True)))


def ended(config):
    execute_here((run := start_run(config, here=True)).job)
    return run


def with_service(config, service):
    theirs = PolicySpec(name="theirs", algorithm=REMOTE, remote=read_service(service.url).store())
    return config.model_copy(update={"policies": (BUILT_IN["random"], theirs)})


def judged_by_file(config, before_each=lambda: None):
    """A task is done the second time that it is shown."""
    run = ended(config)
    while open_wave(run := Run.objects.get(pk=run.pk)):
        answers = {
            each["id"]: {"action": "done" if each["features"]["times_shown"] else "dismiss", "dwell_ms": 9}
            for each in open_wave(run).requests
        }
        before_each()
        apply_responses(run, json.dumps(answers).encode(), None, here=True)
        execute_here(Run.objects.get(pk=run.pk).job)
    return file_of(run)


def assert_done_at_the_second_time(result):
    assert {(row["features"]["times_shown"], row["action"]) for row in result["events"]} == {
        (0, "dismiss"),
        (1, "done"),
    }
    assert all(each["failures"] == 0 and each["retention"] < 1 for each in result["summary"].values())


def test_every_page_and_table_opens_and_the_verdict_is_not_shown_as_better(staff_client):
    run = finished_run(
        policies=[TACTFUL, NAGGER, "linucb-no-repeats", "oracle"],
        scenario=nagging_world(),
        n_users=300,
        history_rounds=2,
    )
    pages = {
        name: staff_client.get(reverse(f"runs:{name}", args=[run.pk])).getvalue().decode()
        for name in ("detail", "report", "what_if", "events", "users", "learning", "events_csv")
    }
    assert (run.outcome, result_of(run).verdict.subject) == ("loses users", "nagger")
    for words in ("Loses users", "Survival", "Backlog age", "Tasks done a user", "no ceiling", "Leaves more"):
        assert words in pages["detail"]
        assert words in pages["report"]
    changed = replace(Assumptions.of(run.config), rewards=(0,) * len(run.config.scenario.rewards.values))
    assert "what came later" in changed_verdict(run.config, tally_of(run), changed).caveats[-1]
    assert "cannot show" in pages["what_if"]
    assert pages["events_csv"].count("\n") - 1 == sum(each.n_pulls for each in result_of(run).policies)
    for name, table in TABLES.items():
        assert {len(row) for row in table.rows(run)} == {len(table.columns.split())}, name


def test_the_pages_of_a_run_without_any_tip_open(staff_client):
    run = finished_run(
        policies=["random", "oracle", NAGGER], scenario=world_of({"quit": ALWAYS}), history_rounds=2
    )
    for name in (
        "detail",
        "report",
        "what_if",
        "events",
        "users",
        "learning",
        "events_csv",
        "events_parquet",
    ):
        response = staff_client.get(reverse(f"runs:{name}", args=[run.pk]))
        assert (response.status_code, bool(response.getvalue())) == (200, True), name
    assert b"after the history" in staff_client.get(reverse("runs:story", args=[run.pk, "u0"])).content


def test_a_story_shows_a_task_coming_back_and_the_moment_of_leaving(staff_client):
    world = world_of(
        {
            "done": {"bias": -20},
            "snooze": {"bias": -20},
            "quit": {"bias": -20, "times_shown": 20, "fatigue": 20},
        }
    )
    run = finished_run(policies=[TACTFUL, NAGGER], scenario=world, n_users=1, n_rounds=7)
    last = max(row["round"] for row in file_of(run)["events"] if row["policy"] == "nagger")
    page = staff_client.get(reverse("runs:story", args=[run.pk, "u0"])).content.decode()
    for words in (
        "Repeat 2, after round 1",
        "Fatigue 0.19",
        f">round {last}</a>",
        "Left for good",
        "Gone",
    ):
        assert words in page
    assert "Under tactful they left" not in page


def test_filters_find_exactly_the_events_of_the_file():
    run = finished_run(policies=["random", NAGGER], scenario=LEAVERS, n_users=300, n_rounds=8)
    events = file_of(run)["events"]
    for fields, passes in [
        ({}, lambda row: True),
        ({"action": "done"}, lambda row: row["action"] == "done"),
        ({"action": "failed"}, lambda row: False),
        ({"round": 7}, lambda row: row["round"] == 7),
        ({"features.times_shown": "2.."}, lambda row: row["features"]["times_shown"] >= 2),
        ({"features.fatigue": "0.15.."}, lambda row: row["features"]["fatigue"] >= 0.15),
    ]:
        found = find_events(run, EventFilter.parse(run.config, fields), limit=10_000)
        assert found.rows.to_pylist() == list(filter(passes, events))
        assert found.total in (None, found.rows.num_rows)


def test_turns_that_end_after_every_round_change_nothing(monkeypatch):
    fields = {"policies": ["egreedy-v1", NAGGER], "scenario": "backlog", "history_rounds": 3, "n_rounds": 6}
    whole = file_of(finished_run(**fields))
    monkeypatch.setattr(work, "TURN_SECONDS", -1)
    broken = file_of(finished_run(**fields))
    assert all(broken[part] == whole[part] for part in ("events", "summary", "verdict"))


def test_the_gate_fails_a_policy_that_loses_users(tmp_path):
    fields = {
        "policies": [TACTFUL, NAGGER],
        "scenario": nagging_world().model_dump(mode="json"),
        "n_users": 300,
    }
    (file := tmp_path / "study.json").write_text(json.dumps(fields))
    with pytest.raises(CommandError, match="nagger") as raised:
        call_command(
            "simulate", "--config", file, "--fail-if-worse", stdout=io.StringIO(), stderr=io.StringIO()
        )
    assert raised.value.returncode == 3


def test_a_file_judges_one_round_at_a_time():
    fields = {
        "policies": ["random", NAGGER],
        "scenario": LEAVERS,
        "judge": "file",
        "n_users": 30,
        "n_rounds": 6,
    }
    assert_done_at_the_second_time(judged_by_file(freeze(fields)))
    with pytest.raises(InvalidInput, match="wave_rounds: With memory"):
        freeze(fields | {"wave_rounds": 2})
    gone = judged_by_file(freeze(fields | {"scenario": world_of({"quit": ALWAYS})}))
    assert gone["summary"]["random"]["n_pulls"] == 30


@pytest.mark.django_db(transaction=True)
def test_a_command_is_told_what_the_user_remembers(tmp_path):
    code = """
        again = '"times_shown": 0' not in prompt
        print(json.dumps({"action": "done" if again else "dismiss", "dwell_ms": 9, "reason": "So."}))
    """
    fields = {
        "policies": [TACTFUL, NAGGER],
        "judge": "command",
        "n_users": 3,
        "n_rounds": 4,
        "history_rounds": 1,
    }
    world = world_of({"quit": {"bias": -20, "fatigue": 20, "times_shown": 20}}, {"quit": {"bias": 0}})
    assert_done_at_the_second_time(
        file_of(
            ended(freeze(fields | {"scenario": world}, judge_command=ScriptedCommand(tmp_path, code).command))
        )
    )


@pytest.mark.django_db(transaction=True)
def test_a_service_is_called_only_for_tips_and_is_sent_the_memory():
    with PolicyService() as service:
        result = file_of(
            ended(with_service(freeze({"scenario": LEAVERS, "n_users": 12, "n_rounds": 10}), service))
        )
    tips = result["summary"]["theirs"]["n_pulls"]
    assert Counter(call.action for call in service.calls) == {"score": tips, "reward": tips}
    assert tips < 120
    scores = [call.body for call in service.calls if call.action == "score"]
    assert any(each["context"]["fatigue"] for each in scores)
    assert any(task["features"]["times_shown"] for each in scores for task in each["candidates"])


@pytest.mark.django_db(transaction=True)
def test_a_service_that_is_taught_again_after_a_broken_turn_hears_the_same():
    config = freeze({"scenario": LEAVERS, "judge": "file", "n_users": 12, "n_rounds": 5})

    def rewards(before_each):
        with PolicyService() as service:
            result = judged_by_file(with_service(config, service), before_each)
        bodies = [call.body | {"user_id": ""} for call in service.calls if call.action == "reward"]
        return result["events"], {json.dumps(each, sort_keys=True) for each in bodies}, len(bodies)

    whole, broken = rewards(lambda: None), rewards(lambda: Wave.objects.update(rewards_begun=True))
    assert broken[:2] == whole[:2]
    assert broken[2] > whole[2]


def test_a_policy_trained_on_such_a_run_reads_memory_without_declaring_it():
    run = finished_run(policies=["random"], scenario=nagging_world(), n_users=200)
    spec = finished_training(run=run.pk, terms=("bias", "times_shown", "fatigue")).version.spec
    assert (spec.features, sorted(spec.remembered)) == ({}, ["fatigue", "times_shown"])
    assert spec.prior.kinds[0].weights[1] > 0.5
