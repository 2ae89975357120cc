import json

import pytest
import tomli_w
from django.core.management import CommandError, call_command

from oo_admin.errors import InvalidInput
from policies.models import PolicyVersion
from policies.requests import PolicyRequest
from policies.services import register
from simulations.runs.forms import RunForm, prefill
from simulations.runs.models import Run
from simulations.runs.requests import freeze, repeat
from simulations.runs.sharding import users_per_shard
from tests.harness.api import Caller, refusal
from tests.harness.declared_worlds import BY_CHANNEL, FEATURES, catalogue_world, task_world, widest_study
from tests.harness.engine import simulation_of
from tests.harness.runs import finished_run, unfinished_run

pytestmark = pytest.mark.django_db


def problems(**fields):
    with pytest.raises(InvalidInput) as caught:
        freeze(fields)
    return caught.value.problems


@pytest.fixture
def by_channel():
    return register(PolicyRequest(**BY_CHANNEL, features=FEATURES).spec(), None)


def test_a_feature_that_is_missing_or_of_another_kind_is_named(by_channel):
    assert "by-channel needs the feature 'channel'" in problems(policies=["by-channel"])["policies"]
    other = task_world({"channel": {"of": "task", "share": 0.5}})
    assert "'channel' to be a category" in problems(policies=["by-channel"], scenario=other)["policies"]
    assert "'priority'" in problems(policies=["priority-first"], scenario=catalogue_world())["policies"]
    swapped = freeze({}).model_copy(update={"policies": (by_channel.spec,)})
    with pytest.raises(InvalidInput, match="'channel'"):
        repeat(swapped, 1, 5)


def test_a_catalogue_offers_all_its_actions_to_default_policies_that_can_run():
    world = catalogue_world(**{"bias": -2, "action=Note 1": 4})
    run = finished_run(scenario=world, n_users=60, tasks_per_round=8)
    assert (run.config.tasks_per_round, run.config.policy_names) == (3, ["random", "linucb-actions"])
    assert run.outcome == "better"
    assert "catalogue" in problems(policies=["linucb-actions"])["policies"]


def test_a_teams_policy_keeps_the_name_that_a_catalogue_brings():
    register(PolicyRequest(name="linucb-actions", algorithm="random").spec(), None)
    assert freeze({"scenario": catalogue_world()}).policies[1].algorithm == "random"


@pytest.mark.parametrize("query", ["", "scenario=notifications", "challengers=by-channel"])
def test_the_form_starts_with_a_scenario_and_policies_that_go_together(rf, query):
    terms = {"terms": ["effort", "commuting*effort"]}
    register(PolicyRequest(**BY_CHANNEL | terms, features=FEATURES).spec(), None)
    form = RunForm({field.name: field.value() for field in RunForm.prefilled(rf.get(f"/?{query}").GET)})
    assert form.is_valid(), form.errors
    assert prefill(unfinished_run(policies=form.config.policy_names, scenario=form.config.scenario))[1] == []


@pytest.mark.parametrize(
    ("change", "field", "cause"),
    [
        ({"terms": ["chanel=call"]}, "terms", "Did you mean 'channel'"),
        ({"term": []}, "term", "Did you mean 'terms'"),
        ({"name": "random"}, "name", "built in"),
        ({"name": "a b"}, "name", "letters"),
        ({"parameters": {"alpha": -1}}, "parameters.alpha", "from 0"),
        ({"algorithm": "language-model", "terms": [], "parameters": {}}, "algorithm", "language model"),
    ],
)
def test_an_inline_policys_fault_is_placed(change, field, cause):
    found = problems(policies=["random", BY_CHANNEL | change], scenario=task_world())
    assert cause in found[f"policies.1.{field}"]


def test_the_api_runs_an_inline_policy_without_registering_it():
    api, key = Caller("analyst"), {"Idempotency-Key": "k"}
    body = {"scenario": task_world(), "policies": [BY_CHANNEL, "by-channel@copy"]}
    first, again = (api("POST", "/runs", body, **key).json() for _ in range(2))
    assert (again["id"], first["config"]["policies"]) == (first["id"], ["by-channel", "by-channel@copy"])
    assert list(Run.objects.get().config.policies[1].features) == ["channel"]
    assert not PolicyVersion.objects.filter(name="by-channel").exists()
    body["policies"][0] = BY_CHANNEL | {"terms": ["effort"]}
    refusal(api("POST", "/runs", body, **key), 409)
    assert list(refusal(api("POST", "/runs", {"policies": [{"name": "x"}]}), 422)["fields"]) == [
        "policies.0.algorithm"
    ]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("dumps", [json.dumps, tomli_w.dumps])
def test_a_study_runs_from_one_file_under_the_flags(tmp_path, dumps):
    (tmp_path / "world.json").write_text(json.dumps(task_world()))
    study = {"name": "Study", "scenario": "world.json", "seed": 7, "n_users": 9, "use_llm": False}
    (tmp_path / "study").write_text(dumps(study | {"policies": ["oracle", BY_CHANNEL]}))
    call_command(
        "simulate", "--config", tmp_path / "study", "--n-users=5", "--policies", "by-channel", "random"
    )
    run = Run.objects.get()
    assert (run.name, run.scenario_name, run.n_users, run.config.seed) == ("Study", "planted", 5, 7)
    assert (run.config.policy_names, run.job.status) == (["by-channel", "random"], "done")


@pytest.mark.django_db(transaction=True)
def test_a_study_files_fault_is_named_with_the_file(tmp_path):
    path = tmp_path / "study.toml"
    for text, cause in {
        "n_user = 5": "n_user: There is no such field. Did you mean 'n_users'?",
        'judge_command = "true"': "judge_command: There is no such field",
        "n_users = true": "n_users: Must be a valid integer",
        'scenario = "gone.toml"': "scenario: gone.toml: Cannot read the file",
        'policies = ["nobody"]': "policies: There is no policy named 'nobody'",
        "seed = ": "Not valid TOML",
    }.items():
        path.write_text(text)
        with pytest.raises(CommandError) as caught:
            call_command("simulate", "--config", path)
        assert (caught.value.returncode, f"--config: {path}: {cause}" in str(caught.value)) == (2, True)
    assert not Run.objects.exists()


@pytest.mark.parametrize(("n_policies", "n_rounds", "n_tasks"), [(12, 1, 1), (1, 100, 100), (1, 2500, 100)])
def test_a_shard_of_the_widest_run_holds_under_50_mb(n_policies, n_rounds, n_tasks):
    config = freeze(widest_study(n_policies, n_users=50_000, n_rounds=n_rounds, tasks_per_round=n_tasks))
    simulation = simulation_of(config, range(users_per_shard(config)))
    arrays = [*simulation.events.arrays().values(), *(a for each in simulation.states for a in each.values())]
    assert sum(array.nbytes for array in arrays) < 50e6


def test_what_no_shard_could_hold_is_refused():
    assert "2,500 rounds" in problems(**widest_study(1, n_rounds=2501, tasks_per_round=100))["n_rounds"]
    by_file = widest_study(12, n_users=1000, n_rounds=1, judge="file")
    assert "up to 101 users" in problems(**by_file)["n_users"]
    assert freeze(
        {"policies": [f"linucb-v2@{n}" for n in range(12)], "n_users": 1000, "n_rounds": 1, "judge": "file"}
    )
