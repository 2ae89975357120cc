"""Runs against real services on loopback."""

import json
import logging
import threading
from collections import defaultdict

import pytest
from django.core.management import CommandError, call_command

from oo_admin.jobs import lease, transitions
from oo_admin.jobs.execution import execute, execute_here
from oo_admin.jobs.models import Status
from oo_admin.jobs.queue import claim
from oo_admin.jobs.services import cancel_job, retry_job
from policies.algorithms.catalog import BUILT_IN, REMOTE, PolicySpec
from policies.remote import retries
from policies.remote.call_log import CallFault
from policies.remote.models import Credential
from policies.remote.service import read_service
from simulations.runs import requests, work
from simulations.runs.models import Run
from simulations.runs.selectors import result_of
from simulations.runs.service_calls import calls_of
from simulations.runs.services import start_run
from simulations.runs.sizing import size_up
from tests.harness.policy_service import DROP, HANG, PolicyService, Reply
from tests.harness.programs import environment, oo_admin, wait_until
from tests.harness.runs import do_steps
from tests.harness.scenarios import scenario_with
from tests.harness.sweeps import confirmed_sweep

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(retries, "LONGEST_WAIT_SECONDS", 0.005)
    monkeypatch.setattr(transitions, "FIRST_DELAY", transitions.FIRST_DELAY * 0)


def spec_for(service, **settings):
    return PolicySpec(name="theirs", algorithm=REMOTE, remote=read_service(service.url, **settings).store())


def started(service, settings=None, **fields):
    config = requests.freeze({"n_users": 12, "n_rounds": 4, **fields})
    policies = (BUILT_IN["random"], spec_for(service, **settings or {}))
    return start_run(config.model_copy(update={"policies": policies}), here=True)


def ended(service, settings=None, **fields):
    run = started(service, settings, **fields)
    execute_here(run.job)
    return run


def failures_of(run):
    return calls_of(run)["theirs"].failures


def simulate(url, flags, out):
    call_command("simulate", "--ml-url", url, "--out", str(out), *flags.split())
    return json.loads(out.read_text())


def test_users_go_side_by_side_up_to_the_cap_and_each_users_calls_in_order():
    with PolicyService(latency=0.02) as service:
        ended(service, {"concurrency": 4}, n_rounds=3)
        wait_until(lambda: not service.open_sockets, "connections to close", timeout=5)
    actions = defaultdict(list)
    for call in service.calls:
        actions[call.user_id].append(call.action)
    assert list(actions.values()) == [["score", "reward"] * 3] * 12
    assert (service.most_at_once, service.connections, service.overlaps) == (4, 4, 0)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("remote-policy")]


def test_ml_url_sends_the_two_named_policies_and_the_events_are_what_the_service_saw(tmp_path, capsys):
    with PolicyService() as service:
        flags = "--n-rounds 3 --policies linucb-v1 egreedy-v1 linucb-v1@b random"
        result = simulate(service.url, flags, tmp_path / "r.json")
    assert "not the service: random" in capsys.readouterr().err
    assert len(service.rewards) == 15
    assert all(user.startswith("sim-") for user in service.rewards)
    scored = [call.body for call in service.calls if call.path == "/score/egreedy"]
    titles = {tip["id"]: tip["content"] for body in scored for tip in body["candidates"]}
    rewarded = [call.body for call in service.calls if call.path == "/reward/egreedy"]
    sent = [
        (body["tip_id"], titles[body["tip_id"]], body["reward"], body["day_of_week"]) for body in rewarded
    ]
    events = [event for event in result["events"] if event["policy"] == "egreedy-v1"]
    assert sorted(sent) == sorted(
        (e["tip_id"], e["tip_content"], e["reward"], e["day_of_week"]) for e in events
    )
    assert list(result["services"]) == ["linucb-v1", "egreedy-v1", "linucb-v1@b"]
    assert result["services"]["egreedy-v1"]["score"]["answers"] == 15


@pytest.mark.parametrize("flags", ["--policies random", "--n-users 0", "--out /no/such/folder/r.json"])
def test_refused_flags_store_no_credential(flags, tmp_path):
    with pytest.raises(CommandError) as refused:
        simulate("http://me:s3cret@localhost:9", flags, tmp_path / "r.json")
    assert refused.value.returncode == 2
    assert not Credential.objects.exists()


def test_a_failure_that_a_retry_cures_affects_no_user():
    def stumble(call):
        busy = Reply(503, headers={"Retry-After": "0"})
        faults = {"score": [Reply(500), DROP], "reward": [busy, Reply(429)]}[call.action]
        return faults[call.attempt - 1] if call.attempt <= 2 else None

    with PolicyService() as steady, PolicyService(intercept=stumble) as shaky:
        expected, run = ended(steady), ended(shaky)
    assert result_of(run) == result_of(expected)
    assert sorted(shaky.rewards.values()) == sorted(steady.rewards.values())
    assert (failures_of(run), calls_of(run)["theirs"].retries) == ({}, 12 * 4 * 4)


@pytest.mark.parametrize("all_negative", [False, True])
@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        ({"failing_share": 0.1}, CallFault.BAD_STATUS),
        ({"unknown_tip": True}, CallFault.UNKNOWN_TIP),
        ({"refuses_rewards": True}, CallFault.REWARD_REFUSED),
    ],
)
def test_a_failing_service_is_invalid_and_never_wins(fault, kind, all_negative, staff_client):
    rewards = {"dismiss": -3, "snooze": -2, "done": [{"up_to_ms": None, "reward": -1}]}
    with PolicyService(**fault) as service:
        run = ended(
            service, n_rounds=6, scenario=scenario_with(rewards=rewards) if all_negative else "default"
        )
    result = result_of(run)
    assert (result.verdict.outcome, result.winner) == ("invalid", None)
    assert failures_of(run) == {kind: result.policies[1].failures}
    assert calls_of(run)["theirs"].retries <= 12 * (retries.ATTEMPTS - 1)
    page = staff_client.get(run.get_absolute_url()).text
    assert kind.label in page
    assert f"POST {service.url}/" in page


def test_a_user_whose_call_hangs_is_left_alone_and_the_run_goes_on():
    with PolicyService(intercept=lambda call: HANG if call.user_id.endswith("-u3") else None) as service:
        run = ended(service, {"timeout_seconds": 0.5})
    assert run.job.status == Status.DONE
    assert failures_of(run) == {CallFault.TIMEOUT: 1, CallFault.SKIPPED: 3}


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (None, CallFault.UNREACHABLE),
        (HANG, CallFault.TIMEOUT),
        (Reply(401), CallFault.DENIED),
        (Reply(502), CallFault.BAD_STATUS),
    ],
)
def test_a_dead_service_fails_the_run_in_its_first_round_and_names_the_url(reply, kind, staff_client):
    with PolicyService(intercept=lambda call: reply) as service:
        if reply is None:
            service.stop()
        run = ended(service, {"timeout_seconds": 0.2}, n_users=5000)
    assert run.job.status == Status.FAILED
    assert service.url in run.job.error
    assert len({call.user_id for call in service.calls}) <= run.users_per_shard <= 128
    assert kind.label in staff_client.get(run.get_absolute_url()).text


def test_a_paused_shard_keeps_its_users_and_its_counts(monkeypatch):
    with PolicyService() as whole, PolicyService() as paused:
        expected = ended(whole)
        monkeypatch.setattr(work, "TURN_SECONDS", 0)
        run = ended(paused)
    assert result_of(run) == result_of(expected)
    assert sorted(paused.rewards.values()) == sorted(whole.rewards.values())
    assert calls_of(run)["theirs"].reward.count == 12 * 4


def test_after_a_crash_the_shard_starts_again_with_users_that_the_service_has_not_met(monkeypatch):
    monkeypatch.setattr(work, "TURN_SECONDS", 0)
    with PolicyService() as steady, PolicyService() as service:
        expected, run = ended(steady), started(service)
        do_steps(run, 2)
        with monkeypatch.context() as crash:
            crash.setattr(transitions, "pause", lambda *arguments: 1 / 0)
            do_steps(run, 1)
        execute_here(run.job)
    assert sorted(map(len, service.rewards.values())) == [3] * 12 + [4] * 12
    assert result_of(run) == result_of(expected)


def test_a_shard_that_always_crashes_late_runs_out_of_attempts(monkeypatch):
    monkeypatch.setattr(work, "TURN_SECONDS", 0)
    monkeypatch.setattr(work, "tally", lambda simulation: 1 / 0)
    with PolicyService() as service:
        run = started(service, n_users=1, n_rounds=2)
        do_steps(run, 2 * transitions.MAX_ATTEMPTS)
    assert run.job.status == Status.FAILED


def test_cancelling_does_not_wait_for_calls_that_hang_and_a_retry_has_new_users(monkeypatch):
    monkeypatch.setattr(work, "TURN_SECONDS", 0)
    monkeypatch.setattr(lease, "HEARTBEAT_SECONDS", 0.05)
    with PolicyService() as service:
        run = started(service, {"timeout_seconds": 60})
        do_steps(run, 1)
        service.intercept = lambda call: HANG
        worker = threading.Thread(target=execute, args=[claim(run.pk)])
        worker.start()
        wait_until(lambda: len(service.calls) == 12 * 3, "the calls to hang")
        cancel_job(run.job, None)
        worker.join(20)
        assert not worker.is_alive()

        service.intercept = None
        retry_job(run.job, None)
        execute_here(run.job)
    assert sorted(map(len, service.rewards.values())) == [1] * 12 + [4] * 12


def test_credentials_appear_nowhere_even_when_the_service_echoes_them(tmp_path, staff_client, caplog, capsys):
    def echo(call):
        return Reply(400, [call.headers, "s3cret"]) if call.user_id.endswith("u0") else None

    caplog.set_level(logging.DEBUG)
    out = tmp_path / "r.json"
    with PolicyService(token="s3cret", intercept=echo) as service:
        with pytest.raises(CommandError, match="invalid") as invalid:
            simulate(service.url.replace("//", "//me:s3cret@"), "--n-rounds 2", out)
        service.intercept = lambda call: Reply(401, call.headers)
        with pytest.raises(CommandError, match="401") as denied:
            simulate(service.url.replace("//", "//me:s3cret@"), "--n-rounds 2", out)
    run, failed = Run.objects.order_by("job__created_at")
    paths = ["", "events/", "events.csv", "users/u1/", "learning/", "report.html", "result.json"]
    paths = [*(run.get_absolute_url() + path for path in paths), failed.get_absolute_url(), "/runs/"]
    responses = [staff_client.get(path) for path in paths]
    assert {response.status_code for response in responses} == {200}
    pages = [b"".join(response).decode() for response in responses]
    assert "Basic [hidden]" in pages[0]
    stored = str([run.frozen_config, *failed.job.log.values()])
    for text in (*pages, stored, out.read_text(), caplog.text, *capsys.readouterr(), f"{invalid}{denied}"):
        assert "s3cret" not in text
        assert "bWU6czNjcmV0" not in text


def test_sizing_calls_no_service_and_comparing_names_the_urls(staff_client):
    with PolicyService() as one, PolicyService() as other:
        runs = [ended(service, n_rounds=1) for service in (one, other)]
        one.calls.clear()
        assert size_up(runs[0].config).pilot is None
    assert not one.calls
    page = staff_client.get("/runs/compare/", {"run": [run.pk for run in runs]}).text
    assert one.url in page
    assert other.url in page
    assert "credential_id" not in page


def test_a_sweep_may_have_a_remote_baseline(monkeypatch):
    with PolicyService() as service:
        monkeypatch.setattr(requests, "policy_named", lambda name: spec_for(service))
        sweep = confirmed_sweep(baseline="theirs", n_users=4, n_rounds=2)
    assert sweep.confirmation.job.status == Status.DONE
    assert list(map(len, service.rewards.values())) == [2] * 8


def test_a_local_run_does_not_import_the_http_client(tmp_path):
    imports = oo_admin(
        "simulate", home=tmp_path, env=environment(tmp_path, PYTHONPROFILEIMPORTTIME="1")
    ).stderr
    assert "simulations.engine.loop" in imports
    assert "httpx" not in imports
