import io
import json
from pathlib import Path

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from oo_admin.jobs.execution import execute_here
from oo_admin.jobs.services import cancel_job, retry_job
from policies.algorithms.rewards import Action
from simulations.engine.rule_judge import RuleJudge
from simulations.engine.world import World
from simulations.runs.file_judging.models import Wave
from simulations.runs.follow_up import follow_up
from simulations.runs.models import Run
from tests.harness.policy_service import PolicyService, Reply

pytestmark = pytest.mark.django_db

SCORE = "--phase score --out x.json --n-users 3 --n-rounds 5"
REWARD = "--phase reward --plan x-plan.json --out x.json"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # The test's database is migrated, and SQLite cannot look within a transaction.
    monkeypatch.setattr("oo_admin.commands.migrate", lambda: None)


def simulate(flags):
    printed = io.StringIO()
    call_command("simulate", *flags.split(), stdout=printed, stderr=io.StringIO())
    return printed.getvalue()


def refusal(flags, status=2):
    with pytest.raises(CommandError) as caught:
        simulate(flags)
    assert caught.value.returncode == status
    return str(caught.value)


def load(name):
    return json.loads(Path(name).read_text())


def respond(answer=lambda request: "snooze", skip=0):
    responses = {request["id"]: answer(request) for request in load("x-requests.json")[skip:]}
    Path("x-responses.json").write_text(json.dumps(responses))
    return responses


def everything():
    files = {path.name: path.read_bytes() for path in Path().iterdir()}
    return files, list(Wave.objects.order_by("pk").values()), list(Run.objects.values_list("job__status"))


def rule_judge_of(config):
    """Answers any request, whether or not a policy of the rule run picked that tip."""
    world = World(
        config.scenario, config.seed, np.arange(config.n_users), config.n_rounds, config.tasks_per_round
    )
    judge = RuleJudge(world)

    def answer(request):
        user, round_, position = (int(part[1:]) for part in request["id"].split("-")[2:])
        picks = np.full((1, config.n_users), position)
        reactions = judge.react(world.scene(round_), picks, picks >= 0)
        return {
            "action": Action(reactions.action[0, user]).label,
            "dwell_ms": int(reactions.dwell_ms[0, user]),
        }

    return answer


def test_one_round_waves_with_the_rule_judges_answers_give_the_rule_runs_events():
    size = "--n-users 6 --n-rounds 8 --policies linucb-v1 egreedy-v1 random"
    simulate(f"{size} --out rule.json")
    answer = rule_judge_of(Run.objects.get().config)
    simulate(f"{size} --judge file --wave-rounds 1 --out x.json")
    for _ in range(8):
        assert not Path("x.json").exists()
        respond(answer)
        simulate(REWARD)

    by_file, by_rule = load("x.json"), load("rule.json")
    assert by_file["events"] == by_rule["events"]
    assert by_file["verdict"] == by_rule["verdict"]
    assert (by_file["judge_mode"], by_file["policies_learned"]) == ("file", True)

    simulate(f"{size} --judge file --out x.json")
    respond(answer)
    simulate(REWARD)
    assert load("x.json")["events"] != by_rule["events"]


def test_requests_are_blind_and_policies_that_pick_alike_share_one():
    simulate(f"{SCORE} --tasks-per-round 1")
    requests = load("x-requests.json")
    assert len(requests) == len({request["id"] for request in requests}) == 3 * 5
    assert set(requests[0]) == {
        *("id", "round", "hour", "day_of_week", "persona_name", "persona_description"),
        *("tip_content", "priority", "is_overdue", "age_days"),
    }
    assert "linucb" not in Path("x-requests.json").read_text() + Path("x-plan.json").read_text()


@pytest.mark.parametrize("flags", ["--judge claude-code", "--judge file --wave-rounds 9"])
def test_after_one_wave_the_result_says_that_no_policy_learned(flags, capsys, staff_client):
    assert "no policy will learn" in simulate(f"{flags} --n-rounds 5 --out x.json")
    respond(lambda request: "done")
    simulate("--phase reward --plan x-plan.json")
    result = load("x.json")
    assert {(event["dwell_ms"], event["reward"]) for event in result["events"]} == {(60_000, 1.0)}
    assert result["policies_learned"] is False
    page = staff_client.get(f"/runs/{result['run_id']}/").text
    for text in (result["verdict"]["advice"], capsys.readouterr().out, page):
        assert "No policy learned" in text
    assert follow_up(Run.objects.get().config, Run.objects.get().stored_result.result.verdict) is None


def test_repeating_a_phase_changes_nothing():
    simulate(f"{SCORE} --wave-rounds 3")
    for _ in range(2):
        respond()
        printed, before = simulate(REWARD), everything()
        assert (simulate(REWARD), everything()) == (printed, before)
    assert len(load("x.json")["events"]) == 3 * 5 * 2


def test_responses_of_an_earlier_wave_or_another_run_are_refused():
    simulate(f"{SCORE} --wave-rounds 2")
    first = respond()
    simulate(REWARD)
    second = respond()
    simulate(REWARD)
    for stale in (first, dict.fromkeys(second, "done")):
        Path("x-responses.json").write_text(json.dumps(stale))
        before = everything()
        message = refusal(f"{REWARD} --allow-missing")
        assert "earlier wave" in message
        assert "waiting for wave 3 of 3" in message
        assert everything() == before

    simulate(f"{SCORE} --wave-rounds 2")
    assert "another run" in refusal(f"{REWARD} --allow-missing")


def test_a_file_without_ids_cannot_use_up_waves():
    simulate(f"{SCORE} --wave-rounds 2")
    Path("x-responses.json").write_text("{}")
    assert "fits any wave" in refusal(f"{REWARD} --allow-missing")


def test_a_missing_response_is_refused_or_else_a_failure():
    simulate(f"{SCORE} --tasks-per-round 1")
    respond(skip=1)
    before = everything()
    assert "1 of 15" in refusal(REWARD)
    assert everything() == before

    assert "invalid" in refusal(f"{REWARD} --allow-missing", status=1)
    for summary in load("x.json")["summary"].values():
        assert (summary["failures"], summary["n_pulls"]) == (1, 14)
        assert summary["total_reward"] == pytest.approx(1.4)


def test_a_cancelled_run_takes_no_responses_until_it_is_retried():
    simulate(SCORE)
    respond()
    job = Run.objects.get().job
    cancel_job(job, None)
    assert "cancelled" in refusal(REWARD)
    retry_job(job, None)
    execute_here(job)
    simulate(REWARD)
    assert load("x.json")["summary"]["linucb-v1"]["n_pulls"] == 15


def test_a_plan_or_responses_that_cannot_be_used_are_named():
    simulate(SCORE)
    assert "x-responses.json" in refusal(REWARD)
    assert "not a plan" in refusal("--phase reward --plan x-requests.json --out y.json")
    assert "overwrite" in refusal("--phase reward --plan x-plan.json --out x-responses.json")
    Run.objects.get().job.delete()
    assert "not in this database" in refusal(REWARD)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--phase score", "--out"),
        ("--phase reward", "--plan"),
        ("--plan x-plan.json", "--plan"),
        ("--allow-missing", "--allow-missing"),
        (f"{SCORE} --judge rule", "--phase"),
        (f"{SCORE} --wave-rounds 0", "--wave-rounds"),
        (f"{SCORE} --policies random oracle", "rule judge"),
        (f"{SCORE} --n-users 1001 --n-rounds 1", "1,000 users"),
        (f"{SCORE} --n-users 101 --n-rounds 100", "20,000 decisions"),
    ],
)
def test_what_cannot_be_judged_by_file_is_refused_at_once(flags, cause):
    assert cause in refusal(flags)
    assert everything() == ({}, [], [])


@pytest.mark.parametrize("breaks_off", [False, True])
def test_a_service_gets_each_reward_once_when_the_responses_come(breaks_off, monkeypatch):
    monkeypatch.setattr("policies.remote.retries.LONGEST_WAIT_SECONDS", 0)
    with PolicyService() as service:
        flags = f"--judge claude-code --ml-url {service.url}"
        simulate(f"{SCORE} {flags} --wave-rounds 2")
        assert [call.action for call in service.calls] == ["score"] * 3 * 2 * 2
        for wave in range(3):
            respond(lambda request: "done" if request["priority"] > 2 else "dismiss")
            if breaks_off and wave == 1:
                service.intercept = lambda call: Reply(401) if call.action == "score" else None
                assert "cannot be used" in refusal(f"{REWARD} {flags}", status=1)
                service.intercept = None
            simulate(f"{REWARD} {flags}")

    result = load("x.json")
    learned = [[reward for _, reward in each] for each in service.rewards.values() if len(each) > 4]
    earned = {}
    for event in sorted(result["events"], key=lambda event: event["round"]):
        earned.setdefault((event["policy"], event["user_id"]), []).append(event["reward"])
    assert len(earned) == 3 * 2
    assert sorted(learned) == sorted(earned.values())
