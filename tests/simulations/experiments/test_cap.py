"""Capping the outcomes of an experiment that has rounds."""

import pytest
from django.contrib.admin.models import LogEntry

from oo_admin.jobs.execution import execute
from oo_admin.jobs.models import Job
from oo_admin.jobs.queue import claim
from oo_admin.jobs.services import cancel_job
from simulations.experiments.core.schedule import Schedule
from simulations.experiments.core.settings import GraduationRule
from simulations.experiments.models import Experiment
from simulations.experiments.services import cap_outcomes, fit_results
from tests.harness.experiments import observed, real_experiment, with_a_round, worked
from tests.harness.pages import words
from tests.simulations.experiments.core.scripted import changed

pytestmark = pytest.mark.django_db


def with_an_outlier(experiment):
    data = observed(experiment.state().plan)
    wild = changed(data, outcome=[9_999_999, *data.outcome[1:]])
    return worked(fit_results(experiment.pk, 0, wild, None, "r.csv", ["A word on the file."]))


def test_an_ended_experiment_can_be_capped_and_uncapped(staff_client):
    settings = {"schedule": Schedule.fixed(200, 1), "graduation_rule": GraduationRule(sustained_rounds=1)}
    experiment = with_an_outlier(real_experiment(**settings))
    page, before = experiment.get_absolute_url(), experiment.state()
    assert (before.finished, experiment.n_candidates) == (True, 0)
    shown = words(staff_client.get(page))
    assert "Visitor 0-0 in round 1, with 9,999,999" in shown
    assert "Cap the outcomes" in shown
    assert "Do not act on these" in shown
    assert "Cannot say" in shown
    assert "Credible segment" not in shown
    address = f"{page}rounds/2/cap/"
    assert staff_client.get(address).context["form"]["outcome_cap"].value() == 2
    assert "greater than 0" in words(staff_client.post(address, {"outcome_cap": -1}))
    assert "being fitted again" in words(staff_client.post(address, {"outcome_cap": 2}, follow=True))

    capped = worked(Job.objects.get())
    from_the_start = with_an_outlier(real_experiment(outcome_cap=2, **settings)).state()
    assert capped.state().latest.segments == from_the_start.latest.segments
    assert capped.state().plan.segments == from_the_start.plan.segments
    assert (capped.n_candidates, capped.confidence) == (1, "high")
    shown = words(staff_client.get(page))
    assert "Extreme outcomes" not in shown
    assert "Cannot say" not in shown
    assert "Credible segment" in shown
    assert "A word on the file." in shown
    assert (
        "Before: 1 extreme outcome" in LogEntry.objects.get(change_message__contains="Cap on").change_message
    )

    staff_client.post(address, {"outcome_cap": ""})
    assert worked(Job.objects.get(experiment=experiment)).state() == before


def test_a_stopped_refit_says_so_and_starts_again_and_no_plan_changes(staff_client):
    experiment = with_a_round(with_an_outlier(real_experiment()))
    before = experiment.state()
    cap_outcomes(experiment.pk, 2, 2, None)
    job = Job.objects.get()
    execute(claim(job.pk))
    cancel_job(job, None)
    assert [each.outcome_cap for each in Experiment.objects.get().state().history] == [2, None]
    assert "from before the cap was changed" in words(staff_client.get(experiment.get_absolute_url()))

    cap_outcomes(experiment.pk, 2, 2, None)
    after = worked(Job.objects.get()).state()
    assert [(each.outcome_cap, each.outliers) for each in after.history] == [(2, None)] * 2
    assert [each.plan for each in (*after.history, after)] == [
        each.plan for each in (*before.history, before)
    ]
