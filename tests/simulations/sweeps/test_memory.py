"""Sweeps whose users remember."""

import pytest
from django.urls import reverse

from oo_admin.jobs.execution import execute_here
from simulations.runs.models import Run
from simulations.runs.selectors import result_of
from simulations.runs.services import start_run
from simulations.sweeps.conclusion import conclude
from tests.harness.api import Caller
from tests.harness.memory import ALWAYS, NEVER, world_of
from tests.harness.pages import csv_rows, words
from tests.harness.runs import finished_run
from tests.harness.sweeps import finished_sweep

pytestmark = pytest.mark.django_db

# A policy earns more the less it explores, by picking the urgent tasks that drive people away.
PUSHED = world_of(
    {"done": {"bias": -3, "priority": 6}, "snooze": NEVER, "quit": {"bias": -8, "priority": 5}}, backlog=False
)


def swept(values, **fields):
    sizes = {"n_users": 300, "n_rounds": 20}
    return finished_sweep({"epsilon": values}, **{"baseline": "random", "scenario": PUSHED, **sizes} | fields)


def test_a_setting_that_loses_users_does_not_come_first(staff_client):
    sweep = swept("0 1")
    greedy, even = sweep.result.points
    assert greedy.difference > even.difference
    assert sweep.confirmation.config.policies[1].parameters["epsilon"] == 1

    result = Caller("viewer").get(f"/sweeps/{sweep.pk}/result")
    assert result["sentence"].endswith("One setting earns more, but loses users.")
    assert [each["is_best"] for each in result["settings"]] == [True, False]
    assert result["settings"][1]["retention"]["interval"][1] < 0
    assert "Loses users" in words(staff_client.get(sweep.get_absolute_url()))
    assert "retention_high" in csv_rows(staff_client.get(reverse("sweeps:csv", args=[sweep.pk])))[0]


def test_where_every_setting_loses_users_nothing_is_confirmed():
    sweep = swept("0 0.1")
    assert not Run.objects.exists()
    assert conclude(sweep.config, sweep.result, None).outcome == "loses users"


def test_a_setting_that_loses_users_only_in_its_confirmation_is_not_offered(staff_client):
    sweep = swept("0", n_users=2)
    sweep.confirmation = finished_run(policies=["random", "egreedy-v1"], scenario=PUSHED, n_users=300)
    sweep.save()
    assert result_of(sweep.confirmation).verdict.comparisons[0].outcome == "better"
    page = words(staff_client.get(sweep.get_absolute_url()))
    assert "came first, but is not recommended: on fresh users it loses" in page
    assert "Promote this setting" not in page


def test_the_points_are_a_runs_comparisons_even_after_users_left_in_the_history():
    sweep = swept("0 1", history_rounds=10, n_rounds=6)
    run = start_run(sweep.config.run, here=True)
    execute_here(run.job)
    comparisons = result_of(Run.objects.get(pk=run.pk)).verdict.comparisons
    for point, comparison in zip(sweep.result.points, comparisons, strict=True):
        assert point.users == comparison.users < 300
        assert point.interval == pytest.approx(comparison.interval)
        assert point.retention == comparison.retention


def test_a_sweep_whose_users_all_leave_in_the_history_says_so(staff_client):
    sweep = swept("0 1", scenario=world_of({"quit": ALWAYS}), n_users=5, n_rounds=2, history_rounds=2)
    page = words(staff_client.get(sweep.get_absolute_url()))
    assert "No user got a tip" in page
    assert "decisions failed" not in page
