import io
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from django.core.management import call_command

from policies.algorithms.catalog import BUILT_IN
from policies.algorithms.linucb import LinUCB
from policies.algorithms.policy_file import policy_document
from policies.plugin import FixedRule, greedy
from simulations import InvalidInput, PerUser, Plugin, PolicyError, compare
from simulations.scenarios.files import write_scenario
from simulations.scenarios.shipped import shipped_scenarios
from simulations.scripting import progress
from tests.harness.api import Caller, refusal
from tests.harness.trainings import training_run

OF_A_STORED_RUN = ("run_id", "started_at", "finished_at")
INLINE = {"name": "bold", "algorithm": "linucb", "parameters": {"alpha": 2}, "terms": ["priority", "effort"]}


def simulated(tmp_path, **fields):
    config, out = tmp_path / "study.json", tmp_path / "result.json"
    config.write_text(json.dumps(fields))
    call_command("simulate", "--config", config, "--out", out, stdout=io.StringIO(), stderr=io.StringIO())
    return json.loads(out.read_text())


def assert_same(result, stored):
    assert result.events().to_pylist() == stored.pop("events")
    ours = result.to_dict()
    assert list(ours) == list(stored)
    assert ours | dict.fromkeys(OF_A_STORED_RUN) == stored | dict.fromkeys(OF_A_STORED_RUN)


@pytest.mark.django_db
@pytest.mark.parametrize(
    "fields",
    [
        {},
        {
            "policies": ["egreedy-v1", "linucb-intercept", "egreedy-v1@b", "oracle"],
            "n_users": 600,
            "n_rounds": 4,
        },
        {
            "policies": ["random", INLINE],
            "scenario": "commute",
            "history_rounds": 3,
            "seed": 7,
            "min_effect": 0.1,
        },
        {"scenario": "notifications", "tasks_per_round": 3},
        {"scenario": "backlog", "n_users": 300, "n_rounds": 5},
    ],
)
def test_it_equals_simulate(tmp_path, fields):
    assert_same(compare(**fields), simulated(tmp_path, **fields))


@pytest.mark.django_db
def test_a_trained_policy_s_file_plays_as_it_does_in_the_console(tmp_path):
    file = tmp_path / "trained.json"
    run = training_run(seed=42)
    call_command(
        "policy", "train", "warm", "--run", run.pk, "--out", file, stdout=io.StringIO(), stderr=io.StringIO()
    )
    stored = simulated(tmp_path, policies=["random", "warm"])
    assert (stored["config"]["seed"], len(stored["verdict"]["caveats"])) == (43, 1)
    for given in (file, str(file), json.loads(file.read_text())):
        assert_same(compare(["random", given]), dict(stored))
    with pytest.raises(InvalidInput, match="seed: warm was trained on the users of seed 42"):
        compare(["random", file], seed=42)


@pytest.mark.django_db
def test_a_policy_exported_by_its_page_or_the_api_plays_as_it_does_in_the_console(tmp_path, staff_client):
    caller, rules = Caller("maintainer"), ["avoid tasks where times_shown is at least 1"]
    features = {"effort": {"of": "task", "low": 0, "high": 60}}
    assert caller("POST", "/policies", INLINE | {"playbook": rules, "features": features}).status_code == 201
    (file := tmp_path / "bold.json").write_bytes(staff_client.get("/policies/bold/export/").getvalue())

    assert json.loads(file.read_text()) == caller.get("/policies/bold/export")
    assert_same(
        compare([file], scenario="commute"), simulated(tmp_path, policies=["bold"], scenario="commute")
    )
    assert "no file can hold it" in refusal(caller("GET", "/policies/oracle/export"), 409)["detail"]


def test_it_needs_no_django_and_leaves_no_file(tmp_path):
    script = (
        "import sys, simulations; assert 'numpy' not in sys.modules\n"
        "from simulations import PerUser, compare\n"
        "compare(['random', 'linucb-v1'])._repr_html_()\n"
        "assert not {'django', 'celery', 'plotly', 'pandas'} & set(sys.modules)"
    )
    environment = {
        "HOME": str(tmp_path),
        "OO_HOME": str(tmp_path / "home"),
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    subprocess.run([sys.executable, "-c", script], env=environment, cwd=tmp_path, check=True)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("form", ["toml", "json", "dictionary"])
def test_a_scenario_is_a_name_a_file_or_a_dictionary(tmp_path, form):
    drift = shipped_scenarios()["drift"]
    given = json.loads(write_scenario(drift, "json"))
    if form != "dictionary":
        given = tmp_path / f"ours.{form}"
        given.write_text(write_scenario(drift, form), encoding="utf-16")
    assert compare(scenario=given).summary == compare(scenario="drift").summary != compare().summary


class Oldest(FixedRule):
    label = "Oldest first"

    def choose(self, state, situation, eligible, noise):
        return greedy(
            situation.age_days + 1e-3 * np.arange(len(eligible))[:, np.newaxis], eligible, noise(1)[0]
        )


class OldestOfOne:
    def choose(self, context, candidates):
        return max(reversed(candidates), key=lambda each: each["features"]["task_age_days"])["id"]

    def learn(self, context, candidate, reward):
        pass


def test_plain_objects_and_a_plug_in_with_one_rule_earn_the_same():
    result = compare([Oldest(), PerUser("plain", OldestOfOne), "plain@again"], n_users=300, n_rounds=3)
    assert result.summary["Oldest"] == result.summary["plain"] == result.summary["plain@again"]


def test_a_plug_in_s_instance_plays_as_its_settings_do():
    inline = {"name": "mine", "algorithm": "linucb", "parameters": {"alpha": 2}, "feature_set": "crossed"}
    assert (
        compare([Plugin("mine", LinUCB(alpha=2), feature_set="crossed")]).summary == compare([inline]).summary
    )


def test_each_object_is_told_of_its_own_user_what_the_events_say():
    everyone = []

    class Recorder(OldestOfOne):
        def __init__(self):
            self.told = []
            everyone.append(self)

        def choose(self, context, candidates):
            chosen = super().choose(context, candidates)
            # What it does to the dictionaries must reach nobody.
            candidates[0]["features"].clear()
            candidates.clear()
            context.clear()
            return chosen

        def learn(self, context, candidate, reward):
            features = candidate["features"]
            self.told.append(
                (candidate["id"], context["commuting"], features["effort"], features["priority"], reward)
            )

    result = compare(["random", PerUser("mine", Recorder)], scenario="commute", n_users=4, history_rounds=2)
    rows = [each for each in result.events().to_pylist() if each["policy"] == "mine"]
    assert [len(each.told) for each in everyone] == [22] * 4
    assert [told for each in everyone for told in each.told[2:]] == [
        (
            row["tip_id"],
            row["features"]["commuting"],
            row["features"]["effort"],
            row["priority"],
            row["reward"],
        )
        for row in rows
    ]


def test_an_error_keeps_its_traceback_and_says_which_user_and_round():
    class Fragile(OldestOfOne):
        def learn(self, context, candidate, reward):
            if candidate["id"].startswith("u280-r2-"):
                raise KeyError("effort")

    with pytest.raises(
        PolicyError, match=r"mine failed in learn\(\) for user u280: .*KeyError.* in round 2\."
    ) as raised:
        compare([PerUser("mine", Fragile)], n_users=300, n_rounds=3)
    cause = raised.value.__cause__
    assert (type(cause), cause.__traceback__.tb_next.tb_frame.f_code.co_name) == (KeyError, "learn")


def test_a_plug_in_s_error_says_which_round():
    class Broken(Oldest):
        def choose(self, state, situation, eligible, noise):
            return 1 / 0

    with pytest.raises(PolicyError, match=r"'Broken' failed in choose.* in round 0 of the history") as raised:
        compare([Broken()], history_rounds=1)
    assert isinstance(raised.value.__cause__, ZeroDivisionError)


@pytest.mark.parametrize(
    ("answer", "remedy"),
    [
        (lambda candidates: candidates[0], r'a whole candidate.*candidate\["id"\]'),
        (lambda candidates: np.int64(3), r'the number 3.*candidates\[position\]\["id"\]'),
        (lambda candidates: None, "returned None. Return the id"),
        (lambda candidates: [candidates[0]["id"]], "Return the id"),
        (lambda candidates: candidates[0]["content"], "not the id of a candidate"),
    ],
)
def test_a_wrong_answer_says_how_to_fix_it(answer, remedy):
    class Wrong(OldestOfOne):
        def choose(self, context, candidates):
            return answer(candidates)

    with pytest.raises(PolicyError, match=f"user u0: .*{remedy}"):
        compare([PerUser("mine", Wrong)])


def test_a_factory_must_give_a_new_and_whole_object():
    shared = OldestOfOne()
    with pytest.raises(PolicyError, match="same object for several users"):
        compare([PerUser("mine", lambda: shared)])
    with pytest.raises(PolicyError, match="no method choose or learn"):
        compare([PerUser("mine", dict)])


@pytest.mark.parametrize(
    ("arguments", "field", "words"),
    [
        ({"n_users": 0}, "n_users", "from 1 to"),
        ({"n_users": True}, "n_users", "a number"),
        ({"n_user": 3}, "n_user", "Did you mean 'n_users'"),
        ({"n_users": 10**6, "n_rounds": 10**4}, "n_users", "the limit is"),
        ({"seed": 1.5}, "seed", "integer"),
        ({"progress": "yes"}, "progress", "True, False"),
        ({"policies": "random"}, "policies", "a list"),
        ({"policies": []}, "policies", "1 to 12"),
        ({"policies": ["linucb-v9"]}, "policies", "Did you mean"),
        ({"policies": ["random", "gone.json"]}, "policies.1", "gone.json: Cannot read"),
        ({"policies": [{"settings": {}}]}, "policies.0", "no policy's file"),
        ({"policies": [policy_document(BUILT_IN["random"]) | {"format": 2}]}, "policies.0.format", "upgrade"),
        ({"policies": [INLINE]}, "policies.0.terms", "effort"),
        ({"policies": [OldestOfOne]}, "policies.0", 'PerUser("mine", OldestOfOne)'),
        ({"policies": [Oldest]}, "policies.0", "Oldest()"),
        ({"policies": [3]}, "policies.0", "not 3"),
        ({"policies": [PerUser("mine", OldestOfOne())]}, "policies.0.factory", "not OldestOfOne()"),
        ({"policies": [PerUser("my own", OldestOfOne)]}, "policies.0.name", "letters"),
        ({"policies": [PerUser("random", OldestOfOne)]}, "policies.0.name", "built in"),
        ({"policies": [Oldest(), Oldest()]}, "policies.1.name", "Two policies"),
        ({"policies": [INLINE, PerUser("bold", OldestOfOne)], "scenario": "commute"}, "policies", "twice"),
        ({"policies": [Plugin("mine", LinUCB(), terms=["mood"])]}, "policies.0.terms", "mood"),
        ({"policies": [Oldest()], "scenario": "notifications"}, "policies.0.algorithm", "lacks"),
        ({"policies": [LinUCB()], "scenario": "notifications"}, "policies", "needs"),
        ({"scenario": "drfit"}, "scenario", "Did you mean 'drift'"),
        ({"scenario": {"name": "ours"}}, "scenario.personas", "required"),
        ({"scenario": None}, "scenario", "a name, a file or a dictionary"),
    ],
)
def test_a_bad_argument_names_its_field(arguments, field, words):
    with pytest.raises(InvalidInput) as raised:
        compare(**arguments)
    assert words in raised.value.problems[field]


def test_progress_rises_to_the_end_and_an_interrupt_gets_through(capsys, monkeypatch):
    shares = []
    compare(n_users=300, n_rounds=2, progress=shares.append)
    assert shares == [0.25, 0.5, 0.75, 1]

    class Interrupted(OldestOfOne):
        def learn(self, context, candidate, reward):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        compare([PerUser("mine", Interrupted)])
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    compare()
    assert "Simulating" in capsys.readouterr().err


def test_a_result_shows_itself_and_keeps_text_as_text():
    scenario = json.loads(write_scenario(shipped_scenarios()["default"], "json"))
    for persona in scenario["personas"]:
        persona["name"] += " <script>"
    result = compare(["random", "priority-first"], scenario=scenario, n_users=1000, keep_events=False)

    assert "<script>" in result.verdict["sentence"]
    assert "<script>" not in result._repr_html_()
    assert f"{result.summary['random']['mean_reward']:.4f}" in result._repr_html_()
    assert repr(result).startswith(result.verdict["sentence"])
    difference = result.verdict["comparisons"]["priority-first"]["difference"]
    assert result.figures()["difference"].data[0].x == pytest.approx([difference], abs=1e-4)
    with pytest.raises(InvalidInput, match="keep_events"):
        result.events()
