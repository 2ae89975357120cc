import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from oo_admin.errors import InvalidInput
from oo_admin.jobs.execution import execute_here
from policies.algorithms import installed
from policies.algorithms.catalog import survey_algorithms
from policies.algorithms.checked_policy import CheckedPolicy
from policies.algorithms.fixed_rules import PriorityFirst
from policies.algorithms.installed import PluginError
from policies.plugin import Situation
from policies.serving.rewards import reward
from policies.serving.services import score
from policies.serving.wire import RewardRequest, ScoreRequest
from simulations.promotion.services import promote
from simulations.runs.requests import freeze
from tests.harness.declared_worlds import BY_CHANNEL, task_world
from tests.harness.policies import registered, rules_of
from tests.harness.runs import finished_run, unfinished_run
from tests.harness.serving import candidate, reward_body, score_body
from tests.harness.sweeps import confirmed_sweep

EXAMPLE = Path(__file__).parents[2] / "examples" / "oo-softmax"


def restart():
    installed.entry_points.cache_clear()
    installed.load.cache_clear()


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder of installed packages."""
    monkeypatch.syspath_prepend(tmp_path)
    restart()
    yield tmp_path
    restart()


def install_example(site):
    install = [sys.executable, "-m", "uv", "pip", "install", "--offline", "--no-deps", "--no-cache"]
    subprocess.run([*install, "--python", sys.executable, "--target", site, EXAMPLE], check=True)


def test_a_plug_ins_policy_can_be_swept_promoted_and_served(site, admin_user):
    install_example(site)
    registered(algorithm="softmax", parameters={})
    sweep = confirmed_sweep({"temperature": "0.05 0.5"}, policy="mine")
    assert sweep.confirmation.stored_result.result.policies[-1].name.startswith("mine@temperature-")

    run = finished_run(policies=["egreedy-v1", "mine"])
    promote(run, "mine", admin_user, replacing="egreedy-v1", reason="To try it.")
    request = ScoreRequest(**score_body(candidates=[candidate(), candidate("t2", priority=1)]))
    first = score("active", request)
    assert (first.policy, first.propensity) == ("mine", 0.5)
    reward("active", RewardRequest(**reward_body()))
    assert score("active", request).propensity != 0.5


def test_a_plug_in_picks_among_what_a_playbook_leaves(site, db):
    install_example(site)
    registered(algorithm="softmax", parameters={}, playbook=rules_of("avoid priority 4"))
    tasks = [candidate(f"t{priority}", priority=priority) for priority in (4, 3, 2)]
    scored = score("mine", ScoreRequest(**score_body(candidates=tasks)))
    assert (scored.tip_id != "t4", scored.propensity) == (True, 0.5)


def test_the_example_installs_learns_and_can_be_removed_without_losing_its_runs(site, staff_client):
    install_example(site)
    assert "Temperature" in staff_client.get("/policies/new/?algorithm=softmax").text
    registered(algorithm="softmax", parameters={})
    run = finished_run(policies=["random", "mine"], n_users=400, n_rounds=100)
    assert run.stored_result.result.verdict.outcome == "better"

    waiting = unfinished_run(policies=["mine"])
    shutil.rmtree(next(site.glob("*.dist-info")))
    restart()
    missing = "is not installed"
    assert missing in staff_client.get("/policies/mine/").text
    with pytest.raises(InvalidInput, match=missing):
        freeze({"policies": ["mine"]})
    execute_here(waiting.job)
    assert waiting.job.error.startswith(f"The algorithm 'softmax' {missing}")
    for url in (run.get_absolute_url(), "/policies/", "/runs/new/", "/sweeps/new/"):
        assert staff_client.get(url).status_code == 200


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ("bad = no_such_module:Rule", "ModuleNotFoundError"),
        ("bad = json:loads", "must be a subclass"),
        ("bad = policies.plugin:Learner", "must define choose, learn, start"),
        ("random = json:loads", "is built in"),
    ],
)
def test_a_broken_plug_in_is_named_and_breaks_nothing_else(site, entry, problem):
    (info := site / "broken-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[{installed.GROUP}]\n{entry}\n")
    usable, problems = survey_algorithms()
    assert any(problem in each for each in problems)
    assert "bad" not in usable
    assert usable["random"].label == "Random"


def test_built_in_policies_run_without_a_look_for_plug_ins(site, db):
    finished_run()
    assert installed.entry_points.cache_info().misses == 0


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda choice, _: None, "must return a Choice"),
        (lambda choice, _: replace(choice, position=np.array([0.0])), "array of integers"),
        (lambda choice, _: replace(choice, position=np.array([-1])), "eligible candidate"),
        (lambda choice, _: replace(choice, position=np.array([1])), "eligible candidate"),
        (lambda choice, _: replace(choice, score=np.array([np.nan])), "finite"),
        (lambda choice, _: replace(choice, propensity=np.array([0.0])), "above 0"),
        (lambda choice, _: replace(choice, ok=np.array([True, True])), "one for each user"),
        (lambda _, situation: situation.priority.fill(4), "read-only"),
    ],
)
def test_a_bad_choice_is_refused_in_words(spoil, problem):
    class Spoilt(PriorityFirst):
        def choose(self, state, situation, eligible, noise):
            return spoil(super().choose(state, situation, eligible, noise), situation)

    eligible = np.array([[True], [False]])
    situation = Situation(np.array([9]), np.array([0]), np.array([[1], [2]]), eligible, np.zeros((2, 1)))
    with pytest.raises(PluginError, match=rf"'spoilt' failed in choose\(\).*{problem}"):
        CheckedPolicy(Spoilt(), "spoilt").choose({}, situation, eligible, lambda n: np.full((n, 1), 0.5))


@pytest.mark.django_db
def test_the_example_plug_in_learns_from_terms(site):
    install_example(site)
    policy = BY_CHANNEL | {"algorithm": "softmax", "parameters": {}}
    world = task_world(**{"bias": -2, "channel=call": 4})
    assert finished_run(scenario=world, policies=["random", policy], n_users=60).outcome == "better"
