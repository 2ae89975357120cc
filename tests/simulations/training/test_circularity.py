from dataclasses import replace

import numpy as np
import pytest

from oo_admin.errors import InvalidInput
from oo_admin.jobs.execution import execute_here
from oo_admin.tables.options import ReadOptions
from simulations.experiments.services import simulate_rounds
from simulations.logs.evaluation.evaluate import evaluate
from simulations.logs.evaluation.records import Target
from simulations.logs.importer.guess import guess_mapping
from simulations.logs.importer.read import preview_log
from simulations.runs.caveats import caveats_of
from simulations.runs.explorer.event_files import events_csv
from simulations.runs.explorer.search import EventFilter
from simulations.runs.requests import freeze, repeat
from simulations.runs.selectors import result_of
from simulations.scenarios.shipped import shipped_scenarios
from simulations.sweeps import requests as sweeps
from simulations.training.next_steps import next_steps
from simulations.tuning import requests as tuning
from tests.harness.experiments import simulated_experiment
from tests.harness.logs import engine_log
from tests.harness.pages import words
from tests.harness.runs import finished_run
from tests.harness.stored_logs import imported, imported_tips
from tests.harness.training import other_population
from tests.harness.trainings import FEW_TERMS, finished_training, training_run
from tests.harness.tunings import finished_tuning

pytestmark = pytest.mark.django_db

POLICIES = {"policies": ["egreedy-v1", "mine"]}


@pytest.fixture
def _trained_on_the_default_seed():
    finished_training("mine", run=training_run(seed=42).pk, terms=FEW_TERMS)


@pytest.mark.usefixtures("_trained_on_the_default_seed")
def test_the_training_users_never_judge_it():
    usual = freeze(POLICIES)
    assert (usual.seed, tuning.freeze("mine", {}).config.seed) == (43, 43)
    renamed = shipped_scenarios()["default"].model_copy(update={"name": "copy"})
    for attempt in (
        lambda: freeze(POLICIES | {"seed": 42}),
        lambda: freeze({"policies": ["mine@a", "random"], "seed": 42, "scenario": renamed}),
        lambda: repeat(usual, 42, 5),
        lambda: tuning.freeze("mine", {"seed": 42}),
    ):
        with pytest.raises(InvalidInput, match=r"trained on the users of seed 42.*such as 43"):
            attempt()


@pytest.mark.usefixtures("_trained_on_the_default_seed")
def test_only_a_verdict_on_the_training_population_has_the_caveat():
    for scenario, is_circular in ("default", True), ("drift", True), (other_population("timed"), False):
        run = finished_run(**POLICIES, scenario=scenario)
        caveats = [each[:34] for each in result_of(run).verdict.caveats]
        assert caveats == ["mine was trained on this scenario,"] * is_circular
        assert run.may_have_caveats == is_circular


def test_on_its_own_log_it_is_judged_only_by_held_out_users():
    stored = imported_tips(policy="random", n_users=150, n_rounds=10)
    training = finished_training(log=stored.pk, terms=FEW_TERMS)
    spec, log = training.version.spec, stored.load()
    target = Target(kind="policy", policy=spec)
    result = evaluate(log, target)
    assert result.users == training.report.held_out.n_users
    assert any("judged only on held-out users" in warning for warning in result.warnings)

    seen = np.array([spec.origin.may_have_seen(user) for user in log.user.labels])[log.user.codes]
    assert evaluate(replace(log, reward=np.where(seen, 9, log.reward)), target) == result
    with pytest.raises(InvalidInput, match="may have included every user of this log"):
        evaluate(log.take(seen), target)


def test_a_policy_from_a_simulation_is_judged_by_all_real_users():
    log = engine_log("random", n_users=60, n_rounds=5)
    real = replace(log, user=replace(log.user, labels=tuple(f"person-{each}" for each in log.user.labels)))
    target = Target(kind="policy", policy=finished_training().version.spec)
    assert evaluate(real, target).users == 60 > evaluate(log, target).users


@pytest.mark.usefixtures("_trained_on_the_default_seed")
def test_sweeps_tuning_and_a_nights_fixed_seed_heed_the_training_users(staff_client):
    assert staff_client.get("/sweeps/new/?policy=mine").context["form"]["seed"].value() == 43
    assert sweeps.freeze("mine", {"epsilon": "0, 0.1"}, baseline="egreedy-v1").run.seed == 43
    (caveat,) = caveats_of(freeze(POLICIES).model_copy(update={"seed": 42}))
    assert "these very users" in caveat
    cycle = finished_tuning("mine", scenario="default", n_users=60)
    assert "mine was trained on this scenario" in words(staff_client.get(cycle.get_absolute_url()))


def test_a_policy_from_a_runs_exported_events_keeps_a_caveat(tmp_path):
    text = b"".join(events_csv(training_run(seed=42), EventFilter())).decode("utf-8-sig")
    (path := tmp_path / "events.csv").write_text(text)
    columns = guess_mapping(preview_log(path, ReadOptions()))
    assert not finished_training("mine", log=imported(text, columns).pk).job.error
    (caveat,) = caveats_of(freeze(POLICIES))
    assert caveat.startswith("mine was trained on a log of a simulated run.")


def test_the_other_population_that_is_offered_has_tastes_and_is_not_the_training_one():
    spec = finished_training().version.spec
    assert "scenario=commute" in next_steps(spec).compare_elsewhere


def test_a_simulated_experiment_on_the_training_population_has_the_caveat(staff_client):
    experiment = simulated_experiment(1, finished_training("mine").version.spec)
    execute_here(simulate_rounds(experiment.pk, 0, None))
    assert "mine was trained on this scenario" in words(staff_client.get(experiment.get_absolute_url()))
