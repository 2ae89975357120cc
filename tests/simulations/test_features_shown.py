"""What judges, models and services are shown of declared features is what the run's events hold."""

import json

import numpy as np
import pytest

from oo_admin.jobs.execution import execute_here
from oo_admin.model_spec import ModelSpec
from policies.remote.call_log import CallLog
from policies.remote.policy import RemotePolicy
from policies.remote.service import read_service
from simulations.engine.loop import Simulation
from simulations.engine.rule_judge import RuleJudge
from simulations.live.traffic.users import simulated_users
from simulations.records.event_rows import all_event_rows
from simulations.records.scenario import Persona
from simulations.rollouts.episode import messages, play
from simulations.rollouts.records import EpisodeSettings
from simulations.rollouts.services import start_evaluation
from simulations.runs.judges.prompt import prompt_for
from simulations.runs.judges.situations import case_batch, describe
from tests.harness.engine import config_of, played
from tests.harness.pages import words
from tests.harness.policy_service import PolicyService, Reply

pytestmark = pytest.mark.parametrize("scenario", ["commute", "notifications"])


class Run:
    """One user for three rounds."""

    def __init__(self, scenario):
        self.config = config_of("random", scenario=scenario, n_users=1, n_rounds=3, seed=0)
        self.scenario, simulation = self.config.scenario, played(self.config)
        self.world, self.picks = simulation.world, simulation.events.position[0, :, 0].tolist()
        (table,) = all_event_rows(self.config, range(1), simulation.events)
        self.features = table["features"].to_pylist()
        self.has_priority = "priority" in table.column_names

    def assert_holds(self, round_, context, task):
        assert (context | task).items() >= self.features[round_].items()
        assert ("priority" in task) == self.has_priority


def test_a_judge_sees_each_feature_with_whom_it_describes(scenario):
    run = Run(scenario)
    batch = case_batch(run.world, run.world.scene(1), np.array([[run.picks[1]]]), np.ones((1, 1), bool))
    request = batch.cases[0].as_request()
    assert request["features"] == run.features[1]
    assert ("priority" in request) == run.has_priority
    facts = json.loads(prompt_for(batch.cases[0], run.scenario.declared))
    assert ("priority" in facts["task"]) == run.has_priority
    for name, feature in run.scenario.declared.items():
        part = {"user": "person", "context": "moment", "task": "task"}[feature.of]
        assert facts[part]["features"][name] == run.features[1][name]
        assert facts["what_features_mean"][name] == feature.description


def test_a_later_taste_for_a_declared_feature_is_put_in_words(scenario):
    name = next(iter(Run(scenario).scenario.declared))
    persona = Persona.model_construct(name="p", description="", later=Persona(name="p").preferences)
    persona = persona.model_copy(update={"later": persona.later.model_copy(update={"done": {name: 1.0}})})
    assert f"More likely to act: with {name}".lower() in describe(persona, changed=True).lower()


def test_a_service_gets_them_in_scores_and_rewards(scenario):
    run = Run(scenario)
    picks = iter(run.picks)

    def answer(call):
        if call.action == "reward":
            return Reply(body={"ok": True})
        return Reply(body={"tip_id": call.body["candidates"][next(picks)]["id"], "score": 0.0})

    with PolicyService(intercept=answer) as service:
        with RemotePolicy(read_service(service.url), ["u"], CallLog(), lambda: None) as policy:
            Simulation(run.world, RuleJudge(run.world), {"theirs": policy}).advance()
        scores, rewards = service.calls[::2], service.calls[1::2]
    for round_, (score, reward) in enumerate(zip(scores, rewards, strict=True)):
        run.assert_holds(
            round_, score.body["context"], score.body["candidates"][run.picks[round_]]["features"]
        )
        run.assert_holds(round_, reward.body["context"], reward.body["features"])
    assert len(scores) == 3


def test_practice_traffic_sends_them(scenario):
    run = Run(scenario)
    (visits,) = simulated_users(run.scenario, 0, 1, 3, 8, 0)
    for round_, (visit, pick) in enumerate(zip(visits, run.picks, strict=True)):
        run.assert_holds(round_, visit.request["context"], visit.request["candidates"][pick]["features"])


def test_a_model_policy_is_shown_them_and_its_trace_keeps_them(scenario):
    run = Run(scenario)
    settings = EpisodeSettings(scenario=run.scenario, n_rounds=3)
    system, user = (each.content for each in messages(settings, 0))
    assert ("riority" in system + user) == run.has_priority
    assert f"the last is {run.world.tasks_per_round - 1}." in user
    for step in play(settings, 0, json.dumps(run.picks)).steps:
        assert step.features | step.tip.features == run.features[step.round]
        assert json.dumps(step.features) in user
        assert json.dumps(step.tip.features) in user


def test_a_model_is_ranked_among_the_built_in_policies_that_can_run(scenario, db, staff_client):
    run = Run(scenario)
    model = ModelSpec(backend="command", command="echo '[0, 1, 2]'")
    evaluation = start_evaluation(EpisodeSettings(scenario=run.scenario, n_rounds=3), [0], model, here=True)
    execute_here(evaluation.job)
    names = evaluation.episodes.get().built_in
    assert ("linucb-v1" in names, "linucb-actions" in names) == (run.has_priority, not run.has_priority)
    trace = words(staff_client.get(f"{evaluation.get_absolute_url()}seeds/0/"))
    assert ("Priority" in trace) == run.has_priority
    assert all(f"{name}: " in trace for name in run.scenario.declared)
