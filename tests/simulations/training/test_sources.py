import numpy as np
import pytest

from oo_admin.errors import InvalidInput
from oo_admin.jobs.models import Status
from policies.selectors import version_named
from policies.services import with_rules
from policies.serving.models import Decision
from simulations.runs.deletion import delete_run
from simulations.runs.retention import prune
from simulations.training.fitting.training import train
from tests.harness.declared_worlds import catalogue_world, task_world
from tests.harness.policies import registered, rules_of
from tests.harness.stored_logs import imported, imported_tips, worked
from tests.harness.training import sample_of
from tests.harness.trainings import (
    FEW_TERMS,
    finished_training,
    queued_training,
    serve_as_logged,
    training_run,
)

pytestmark = pytest.mark.django_db


def test_a_run_a_log_and_served_decisions_with_the_same_events_give_the_same_prior(monkeypatch):
    # The ids decide who is held out, so they are written as a run writes them.
    monkeypatch.setattr("tests.harness.logs._names", lambda start, n: tuple(f"{start}{i}" for i in range(n)))
    sizes = {"n_users": 70, "n_rounds": 8, "seed": 3}
    run = training_run(policies=["random", "linucb-v1"], **sizes)
    serve_as_logged("random", **sizes)
    sources = {"run": run.pk}, {"log": imported_tips(policy="random", **sizes).pk}, {"served": True}
    terms = (*FEW_TERMS, "age", "evening*overdue")
    expected = train(*sample_of(run.config, terms)).prior
    for source in sources:
        training = finished_training(**source, terms=terms)
        prior = training.version.spec.prior
        assert (training.report.n_users, training.report.n_rewards) == (70, 560)
        np.testing.assert_allclose(prior.means, expected.means, atol=1e-5, err_msg=training.source)
        assert prior.origin.description == training.source


@pytest.mark.parametrize(
    ("world", "taste"),
    [
        (task_world(**{"channel=call": 4, "bias": -2}), "Welcomes tasks where channel is “call”"),
        (catalogue_world(**{"action=Note 2": 4, "bias": -2}), "Welcomes tasks where action is “Note 2”"),
    ],
)
def test_a_teams_own_features_are_learned_without_listing_terms(world, taste):
    run = training_run(scenario=world, policies=["random"], n_users=80, n_rounds=30)
    spec = finished_training(run=run.pk).version.spec
    assert spec.prior.kinds[0].description.startswith(taste)
    assert "commuting" in spec.features


def test_a_served_feature_with_gaps_is_used_only_when_asked_for():
    serve_as_logged(n_users=80, n_rounds=10)
    for number, decision in enumerate(Decision.objects.order_by("pk")[:600]):
        decision.context = {"place": ["home", "bus", "desk"][number % 3]}
        decision.save()
    usual = finished_training(served=True)
    assert usual.version.spec.feature_set == "detailed"
    assert any("some decisions lack them: 'place'" in caveat for caveat in usual.report.caveats)

    asked = finished_training(served=True, terms=("priority", "place=bus*priority"))
    assert set(asked.version.spec.features["place"].level_names) == {"home", "bus", "desk"}
    assert "200 of the 800 decisions read lack a feature, and were left out." in asked.report.caveats


def test_simulated_and_old_decisions_are_not_read():
    serve_as_logged(n_users=60, n_rounds=2)
    Decision.objects.update(created_at="2020-01-01T00:00Z")
    with pytest.raises(InvalidInput, match="No real decision has had a reward in that period"):
        queued_training(served=True, days=30)
    Decision.objects.update(simulated=True)
    with pytest.raises(InvalidInput, match="Simulated ones do not count"):
        queued_training(served=True)


def test_what_can_be_refused_without_reading_the_data_is_refused_at_once():
    run = training_run()
    registered("mine")
    for fields, field, cause in (
        ({"name": "MINE", "run": run.pk}, "name", "already a policy named 'mine'"),
        ({"run": run.pk, "terms": ("prioritty",)}, "terms", "priority"),
        ({"run": run.pk, "terms": ("bias", "evening")}, "terms", "No term is about the task"),
        ({"run": run.pk, "parameters": {"epsilon": 2}}, "parameters.epsilon", "1"),
        ({"run": run.pk, "parent": "mine"}, "parent", "no trained policy named 'mine'"),
        (
            {"log": imported("action,reward\na,1\nb,0\n", {"action": "action", "reward": "reward"}).pk},
            "log",
            "no user ids",
        ),
    ):
        with pytest.raises(InvalidInput) as refusal:
            queued_training(**fields)
        assert cause in refusal.value.problems[field]


@pytest.mark.parametrize(
    ("lose", "cause"),
    [(lambda run: prune(0), "were pruned on"), (lambda run: delete_run(run, None), "deleted")],
)
def test_data_that_goes_before_the_job_starts_registers_nothing(lose, cause):
    queued = queued_training("lost")
    lose(queued.run)
    training = worked(queued)
    assert (training.job.status, training.is_refused) == (Status.FAILED, True)
    assert cause in training.refusal
    assert version_named("lost") is None


def test_a_name_that_is_taken_meanwhile_does_not_lose_the_work():
    queued = queued_training("mine")
    registered("mine")
    assert worked(queued).version.name == "mine-v2"


def test_retraining_makes_a_new_version_that_keeps_the_terms_the_options_and_the_rules():
    first = finished_training("mine", parameters={"forgetting": 0.05}).version
    ruled = with_rules(first, rules_of("prefer priority 4"), None)
    again = finished_training("mine-v3", run=training_run(seed=2).pk, parent=ruled.name).version
    assert (again.family, again.version, again.parent) == ("mine", 3, ruled)
    for kept in ("terms", "parameters", "playbook"):
        assert getattr(again.spec, kept) == getattr(ruled.spec, kept)
    assert again.spec.prior.kinds != version_named("mine").spec.prior.kinds == first.spec.prior.kinds


def test_a_category_with_too_many_levels_gives_way_to_the_other_features():
    features = {"project": {"of": "task", "levels": [f"p{number}" for number in range(70)]}}
    training = finished_training(run=training_run(scenario=task_world(features, priority=2)).pk)
    assert "priority" in training.report.prior.terms
    assert any("at most 64 terms: 'project'" in caveat for caveat in training.report.caveats)


def test_a_log_without_features_of_its_tasks_is_refused_and_its_import_says_why():
    rows = "".join(f"t{row},u{row % 60},{row % 3},{row % 4 + 1}\n" for row in range(600))
    columns = {"action": "tip", "reward": "reward", "user": "user", "action_features": ["priority"]}
    log = imported(f"tip,user,reward,priority\n{rows}", columns)
    assert any("was not read as a feature" in note for note in log.contents.notes)
    assert "no feature of the tasks" in finished_training(log=log.pk).refusal
