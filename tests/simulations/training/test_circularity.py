from dataclasses import replace

import numpy as np
import pytest

from oo_admin.errors import InvalidInput
from simulations.logs.evaluation.evaluate import evaluate
from simulations.logs.evaluation.records import Target
from simulations.runs.requests import freeze, repeat
from simulations.runs.selectors import result_of
from simulations.scenarios.shipped import shipped_scenarios
from simulations.tuning import requests as tuning
from tests.harness.logs import engine_log
from tests.harness.runs import finished_run
from tests.harness.stored_logs import imported_tips
from tests.harness.training import other_population
from tests.harness.trainings import FEW_TERMS, finished_training, training_run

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
