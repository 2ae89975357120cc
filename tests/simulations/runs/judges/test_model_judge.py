import itertools
import json
from collections import Counter

import numpy as np
import pytest

from oo_admin.jobs.execution import execute_here
from oo_admin.jobs.models import Job, Status
from oo_admin.jobs.services import retry_job
from oo_admin.llm.usage import usage_of
from simulations.runs import retention, work
from simulations.runs.judges.agreement import Agreement, confusions
from simulations.runs.ml_url import send_to_service
from simulations.runs.model_judging.models import ShardReasons
from simulations.runs.model_judging.storage import Reasons, agreement_of
from simulations.runs.requests import freeze
from simulations.runs.result_file import result_json
from simulations.runs.selectors import result_of
from simulations.runs.services import start_run
from simulations.scenarios.shipped import shipped_scenarios
from tests.harness.model_servers import (
    CUT_OFF,
    INPUT_TOKENS,
    KEY,
    OVERLOADED,
    PROSE,
    RATE_LIMITED,
    REFUSAL,
    AnthropicServer,
    Error,
    OpenAIServer,
    in_turn,
)
from tests.harness.policy_service import PolicyService
from tests.harness.runs import finished_run
from tests.simulations.runs.judges.conftest import DONE

pytestmark = pytest.mark.django_db
SMALL = {"judge": "llm", "n_users": 3, "n_rounds": 3}


def file_of(run):
    return json.loads("".join(result_json(run, result_of(run), with_events=True)))


def never_the_same():
    numbers = itertools.count(20_000)
    return lambda asked: DONE | {"dwell_ms": next(numbers)}


def test_the_model_is_blind_and_each_pick_is_judged_once(model):
    model.script = never_the_same()
    run = finished_run(**SMALL, tasks_per_round=2, policies=["linucb-v1", "egreedy-v1", "random"])
    events = file_of(run)["events"]

    tips = {event["tip_id"] for event in events}
    assert len(model.asked) == len(tips) < len(events)
    assert len({(event["tip_id"], event["dwell_ms"]) for event in events}) == len(tips)
    assert agreement_of(run).counts.sum() == len(tips)
    sent = json.dumps([asked.body for asked in model.asked]).lower()
    assert not [word for word in ("linucb", "egreedy", "random", "policy", "score") if word in sent]


def test_users_in_the_same_situation_get_their_own_answers(model):
    default = shipped_scenarios()["default"].model_dump()
    kind = default["tasks"][0] | {"titles": ["Only"], "mean_age_days": 0.1, "share_with_due_date": 0}
    alike = {"personas": default["personas"][:1], "tasks": [kind, *[kind | {"weight": 0}] * 3]}
    finished_run(judge="llm", n_users=40, n_rounds=1, policies=["random"], scenario=default | alike)
    assert len({asked.prompt for asked in model.asked}) < len(model.asked) == 40


def test_the_prompt_follows_drift(model):
    run = finished_run(judge="llm", n_users=1, n_rounds=4, policies=["random"], scenario="drift")
    personas = shipped_scenarios()["default"].personas
    own = run.config.persona_names.index(file_of(run)["events"][0]["persona"])
    before, after = personas[own].description, personas[(own + 1) % len(personas)].description
    told = [json.loads(asked.prompt)["person"]["description"] for asked in model.asked]
    assert told == [before, before, after, after]


def test_a_retry_and_a_repeat_pay_for_nothing_twice(model, settings):
    settings.OO_LLM_CONCURRENCY = 1
    model.script = in_turn(*[DONE] * 4, Error(401, "authentication_error", "Revoked."))
    run = finished_run(**SMALL, policies=["random"])
    assert run.job.status == Status.FAILED

    model.script, model.asked = DONE, []
    retry_job(run.job, None)
    execute_here(run.job)
    assert result_of(run).policies[0].n_pulls == 9
    assert len(model.asked) == 9 - 4

    again = finished_run(**SMALL, policies=["random"])
    assert (usage_of(again.pk).calls, usage_of(again.pk).cache_hits) == (0, 9)


@pytest.mark.parametrize("fault", [OVERLOADED, OpenAIServer.no_credit])
def test_an_outage_over_many_turns_fails_the_run_and_its_retry_misses_nothing(
    model, settings, monkeypatch, fault
):
    monkeypatch.setattr("oo_admin.llm.retries.FIRST_WAIT_SECONDS", 0)
    monkeypatch.setattr(work, "TURN_SECONDS", 0)
    settings.OO_LLM_CONCURRENCY, model.script = 1, in_turn(*[DONE] * 3, fault)
    run = finished_run(judge="llm", n_users=2, n_rounds=6, policies=["random"])
    assert run.job.status == Status.FAILED

    model.script, model.asked = DONE, []
    retry_job(run.job, None)
    execute_here(run.job)
    [policy] = result_of(run).policies
    assert (policy.n_pulls, policy.failures, len(model.asked)) == (12, 0, 12 - 3)


def test_bad_answers_are_counted_and_make_the_run_invalid(model, settings):
    settings.OO_LLM_MAX_TOKENS = 2000
    model.script = in_turn(PROSE, REFUSAL, CUT_OFF, DONE | {"action": "maybe"}, DONE)
    run = finished_run(**SMALL)
    file = file_of(run)

    assert file["model_usage"]["failures"] == {"unreadable": 2, "refused": 1, "cut_off": 1}
    assert file["winner"] is None
    assert file["verdict"]["comparisons"]["egreedy-v1"]["outcome"] == "invalid"
    failed = [event for event in file["events"] if event["action"] is None]
    assert len({event["tip_id"] for event in failed}) == 4
    assert {event["reward"] for event in failed} == {None}
    assert agreement_of(run).counts.sum() == len(model.asked) - 4


def test_anthropic_judges_a_run_through_its_bad_moments(settings, monkeypatch):
    monkeypatch.setattr("oo_admin.llm.retries.FIRST_WAIT_SECONDS", 0)
    settings.OO_LLM_CONCURRENCY, settings.OO_LLM_MAX_TOKENS = 1, 2000
    with AnthropicServer(in_turn(RATE_LIMITED, OVERLOADED, DONE, PROSE, REFUSAL, CUT_OFF, DONE)) as server:
        server.configure(settings)
        run = finished_run(**SMALL, policies=["random"])
    file, usage = file_of(run), usage_of(run.pk)

    assert Counter(event["reward"] for event in file["events"]) == {1.0: 6, None: 3}
    assert file["model_usage"]["failures"] == {"unreadable": 1, "refused": 1, "cut_off": 1}
    assert (usage.calls, usage.retries, usage.input_tokens) == (11, 2, 9 * INPUT_TOKENS)
    schema = server.asked[0].body["output_config"]["format"]["schema"]
    assert set(schema["required"]) == set(DONE)
    assert KEY not in json.dumps(file) + run.config.model_dump_json()


@pytest.mark.parametrize("remote", [False, True])
def test_reasons_and_agreement_survive_pauses(model, monkeypatch, remote):
    monkeypatch.setattr(work, "TURN_SECONDS", 0)
    model.script = lambda asked: DONE | {"reason": json.loads(asked.prompt)["task"]["title"]}
    with PolicyService() as service:
        config = freeze(SMALL | {"n_users": 2})
        run = start_run(send_to_service(config, service.url) if remote else config, here=True)
        execute_here(run.job)

    reasons = Reasons(run, range(2))
    for event in file_of(run)["events"]:
        policy = run.config.policy_names.index(event["policy"])
        assert reasons.of(int(event["user_id"][1:]), event["round"], policy) == event["tip_content"]
    assert agreement_of(run).counts.sum() == len(model.asked)
    assert usage_of(run.pk).cache_hits == 0


def test_pruning_takes_the_reasons_and_leaves_the_agreement(model):
    run = finished_run(judge="llm", n_users=1, n_rounds=1, policies=["random"])
    Job.objects.update(finished_at="2000-01-01T00:00Z")
    assert ShardReasons.objects.exists()
    retention.prune(1)
    assert not ShardReasons.objects.exists()
    assert agreement_of(run).counts.sum() == 1


def test_the_confusion_table_has_the_actions_of_a_rule_judged_run(model):
    fields = {"n_users": 18, "n_rounds": 1, "policies": ["random"]}
    run = finished_run(judge="llm", **fields)
    by_rule = Counter((each["persona"], each["action"]) for each in file_of(finished_run(**fields))["events"])

    assert run.job.n_steps == 2
    _, *personas = confusions(agreement_of(run), run.config.persona_names)
    assert Counter({(each.name, action): n[0] for each in personas for action, n in each.rows}) == by_rule


def test_the_bounds_on_agreement_follow_from_the_rule_judges_chances():
    sums = Agreement.blank(2)
    sums.count(1, rule=2, model=2, chances=np.array([0.1, 0.1, 0.8]))
    sums.count(1, rule=1, model=0, chances=np.array([0.5, 0.3, 0.2]))
    everyone, only = confusions(sums, ["absent", "present"])
    assert (only.name, everyone.agreed) == ("present", 0.5)
    assert everyone.rows == [("done", [1, 0, 0]), ("snooze", [0, 0, 1]), ("dismiss", [0, 0, 0])]
    assert everyone.best_possible == pytest.approx((0.8 + 0.5) / 2)
    assert everyone.with_itself == pytest.approx((0.66 + 0.38) / 2)
    assert everyone.by_chance == pytest.approx(0.5 * 0.3 + 0.5 * 0.5)


def test_the_model_judges_the_history_too_which_leaves_no_records(model):
    model.script = never_the_same()
    run = finished_run(**SMALL, history_rounds=2, policies=["egreedy-v1"])

    assert len(model.asked) == run.config.most_judgments == 3 * (2 + 3)
    assert agreement_of(run).counts.sum() == len(file_of(run)["events"]) == 3 * 3
