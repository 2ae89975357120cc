"""Rounds as jobs."""

import pytest
from django.contrib.admin.models import LogEntry
from django.db import DatabaseError
from django.db.models import QuerySet

from oo_admin.errors import InvalidInput
from oo_admin.jobs.execution import execute
from oo_admin.jobs.models import Job, Status
from oo_admin.jobs.queue import claim
from oo_admin.jobs.services import cancel_job, retry_job
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.checked_policy import CheckedPolicy
from policies.algorithms.fixed_rules import PriorityFirst
from simulations.experiments import services, work
from simulations.experiments.core.step import step
from simulations.experiments.core.support import ObservedCheck
from simulations.experiments.models import Experiment, PendingResults, Round
from simulations.experiments.services import delete_experiment, fit_results, override_cells, simulate_rounds
from simulations.experiments.sources.simulated import SimulatedSource
from tests.harness.experiments import observed, real_experiment, simulated_experiment, with_a_round, worked

pytestmark = pytest.mark.django_db


def take_a_turn(job):
    execute(claim(job.pk))
    return Experiment.objects.select_related("job").get(job=job)


def test_a_job_that_is_cancelled_and_retried_gives_what_the_pure_step_gives():
    experiment = simulated_experiment()
    state, rounds = experiment.state(), []
    while not state.finished:
        rounds.append(SimulatedSource(experiment.simulation)(state.next_round_index, state.plan))
        state = step(state, rounds).state

    job = simulate_rounds(experiment.pk, 0, None, to_the_end=True)
    assert take_a_turn(job).n_rounds == 1
    cancel_job(job, None)
    retry_job(job, None)
    experiment = worked(job)
    assert experiment.state() == state
    assert (experiment.n_rounds, experiment.n_visitors, job.status) == (3, 300, Status.DONE)
    with pytest.raises(InvalidInput, match="schedule has ended"):
        simulate_rounds(experiment.pk, 3, None)


def test_running_to_the_end_stops_at_the_first_candidate(monkeypatch):
    # Rounds this small could show no real lift.
    monkeypatch.setattr(ObservedCheck, "_supports", lambda *_: True)
    lax = {"max_expected_loss": 9, "min_p_positive": 0, "min_lift": 0, "min_p_above": 0}
    experiment = worked(
        simulate_rounds(simulated_experiment(5, graduation_rule=lax).pk, 0, None, to_the_end=True)
    )
    assert experiment.n_rounds == 2
    assert experiment.n_candidates == len(experiment.state().graduation_candidates()) > 0


def test_an_open_ended_schedule_cannot_be_run_to_its_end():
    with pytest.raises(InvalidInput, match="open-ended"):
        simulate_rounds(simulated_experiment(None).pk, 0, None, to_the_end=True)
    assert not Job.objects.exists()


def test_a_repeated_request_starts_nothing_during_or_after_its_round():
    pk = simulated_experiment().pk
    job = simulate_rounds(pk, 0, None)
    with pytest.raises(InvalidInput, match="under way"):
        simulate_rounds(pk, 0, None)
    assert worked(job).n_rounds == 1
    with pytest.raises(InvalidInput, match="meant for round 1"):
        simulate_rounds(pk, 0, None)
    assert Job.objects.get() == job


def test_a_new_job_replaces_a_stopped_one_so_that_it_cannot_be_retried():
    pk = simulated_experiment().pk
    cancel_job(simulate_rounds(pk, 0, None), None)
    newer = simulate_rounds(pk, 0, None)
    assert Job.objects.get() == newer


def test_a_round_that_is_cancelled_while_it_is_fitted_is_not_stored(monkeypatch):
    job = simulate_rounds(simulated_experiment().pk, 0, None)
    storing = work._storing
    monkeypatch.setattr(work, "_storing", lambda *args: cancel_job(job, None) and storing(*args))
    experiment = take_a_turn(job)
    assert (experiment.n_rounds, Round.objects.count(), job.status) == (0, 0, Status.CANCELLED)


def test_a_failure_at_the_last_write_undoes_the_whole_round(monkeypatch):
    experiment = real_experiment()
    job = fit_results(experiment.pk, 0, observed(experiment.state().plan), None, "round.csv")
    update = QuerySet.update

    def failing(rows, **values):
        if rows.model is Experiment:
            raise DatabaseError("disk full")
        return update(rows, **values)

    monkeypatch.setattr(QuerySet, "update", failing)
    assert take_a_turn(job).n_rounds == 0
    assert "disk full" in job.log.get().message
    assert (Round.objects.count(), PendingResults.objects.count()) == (0, 1)


def test_a_refused_fit_leaves_the_history_and_other_results_can_follow():
    experiment = with_a_round(real_experiment())
    before = experiment.state()
    job = fit_results(experiment.pk, 1, observed(before.history[0].plan), None, "again.csv")
    assert worked(job).state() == before
    assert job.status == Status.FAILED
    assert job.error.startswith("Round 2 was not stored.")
    assert "'0-0'" in job.error
    assert with_a_round(experiment).n_rounds == 2
    assert not PendingResults.objects.exists()


def test_an_override_lasts_one_round():
    pk = simulated_experiment(2).pk
    override_cells(pk, 0, {"explore": 1}, None)
    first, second = worked(simulate_rounds(pk, 0, None, to_the_end=True)).state().history
    assert [(cell.cell, cell.n_visitors) for cell in first.cells] == [("explore", 100)]
    assert second.plan.cells == pytest.approx({"control": 0.05, "explore": 0.05, "optimized": 0.9})


def test_an_experiment_never_switches_its_source():
    simulated, real = simulated_experiment(), real_experiment()
    with pytest.raises(InvalidInput, match="visitors are real"):
        simulate_rounds(real.pk, 0, None)
    with pytest.raises(InvalidInput, match="visitors are simulated"):
        fit_results(simulated.pk, 0, observed(simulated.state().plan), None, "round.csv")


def test_a_round_that_would_pass_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(services, "MAX_VISITORS", 250)
    with pytest.raises(InvalidInput, match="up to 250 visitors, and this would make 300"):
        simulate_rounds(simulated_experiment().pk, 0, None, to_the_end=True)


def test_deleting_waits_for_the_job_and_then_removes_everything():
    experiment = with_a_round(real_experiment())
    job = fit_results(experiment.pk, 1, observed(experiment.state().plan), None, "second.csv")
    with pytest.raises(InvalidInput, match="Cancel it first"):
        delete_experiment(experiment.pk, None)
    cancel_job(job, None)
    delete_experiment(experiment.pk, None)
    assert not any(model.objects.exists() for model in (Experiment, Round, PendingResults, Job))
    entries = LogEntry.objects.order_by("pk")
    assert {entry.object_id for entry in entries} == {str(experiment.pk)}
    assert entries.last().change_message.startswith("Rounds: 1. Visitors: 200.")


def test_a_plug_in_that_fails_mid_visit_is_named_and_its_round_can_be_retried(monkeypatch):
    class Failing(PriorityFirst):
        def choose(self, *args):
            raise ZeroDivisionError("no tasks")

    experiment = worked(simulate_rounds(simulated_experiment().pk, 0, None))
    before = experiment.state()
    with monkeypatch.context() as patch:
        patch.setattr(PolicySpec, "build", lambda spec: CheckedPolicy(Failing(), "mine"))
        experiment = worked(job := simulate_rounds(experiment.pk, 1, None))
    assert job.error.startswith("Round 2 was not stored.")
    assert "'mine' failed in choose()" in job.error
    assert experiment.state() == before
    retry_job(job, None)
    assert worked(job).n_rounds == 2
