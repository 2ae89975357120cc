"""Comparing, sizing and training on runs whose users remember."""

import pytest

from simulations.runs.comparison.differences import differences
from simulations.runs.pilot import run_pilot
from simulations.runs.requests import freeze
from simulations.runs.sizing import size_up
from tests.harness.memory import ALWAYS, world_of
from tests.harness.nagging import nagger_against_tactful
from tests.harness.pages import words
from tests.harness.runs import finished_run
from tests.harness.trainings import finished_training

pytestmark = pytest.mark.django_db


def test_compared_runs_show_survival_and_who_loses_users(staff_client):
    pair = {"policies": ["tactful", "nagger"], "n_users": 150}
    runs = finished_run(scenario=nagger_against_tactful(), **pair), finished_run(**pair)
    page = staff_client.get("/runs/compare/", {"run": [run.pk for run in runs]})
    assert "Users can leave in only some of these runs" in words(page)
    assert "Survival" in words(page)
    assert "nagger (loses users)" in page.text


def test_backlogs_and_leaving_are_compared_field_by_field():
    first = world_of({"quit": {"bias": -3}})
    later = first.personas[0].model_copy(
        update={"preferences": world_of({}).personas[0].preferences, "later": first.personas[0].preferences}
    )
    second = world_of({}, backlog={"cap": 4}).model_copy(update={"personas": (later,)})
    groups = differences([freeze({"scenario": each}) for each in (first, second)])
    rows = {row.label: row.values for group in groups for row in group.rows}
    assert rows["Most tasks waiting"] == ["16", "4"]
    assert rows["Can leave"] == ["yes", "no"]
    assert rows["Leaving: bias, after the change"] == [None, "−3"]


def test_a_size_allows_for_the_users_who_leave_in_the_history(monkeypatch):
    monkeypatch.setattr("simulations.runs.pilot._MOST_SECONDS", 60)
    world = world_of({"done": {"priority": 2}, "quit": {"bias": -2}})
    fields = {"policies": ["random", "priority-first"], "scenario": world, "history_rounds": 6, "n_rounds": 6}
    run = finished_run(n_users=2000, **fields)
    [comparison] = run.stored_result.result.verdict.comparisons
    assert comparison.users < 1100
    deviation = comparison.standard_error * 2000**0.5
    assert size_up(run.config).reach.deviation == pytest.approx(deviation)
    assert run_pilot(run.config).deviations["priority-first"] == pytest.approx(deviation, rel=0.2)


def test_a_pilot_that_skips_history_or_meets_nobody_still_answers(monkeypatch):
    monkeypatch.setattr("simulations.runs.pilot._MOST_SECONDS", 0)
    pilot = run_pilot(freeze({"scenario": "backlog", "history_rounds": 400}))
    assert (pilot.history_rounds, min(pilot.deviations.values()) > 0) == (1, True)
    sizing = size_up(freeze({"scenario": world_of({"quit": ALWAYS}), "history_rounds": 2}))
    assert (sizing.reach, sizing.reaches_too_few) == (None, True)


def test_training_on_such_a_run_says_that_it_sees_one_tip_ahead(staff_client):
    run = finished_run(policies=["random"], scenario="backlog", n_users=200, n_rounds=10)
    training = finished_training("patient", run=run.pk, terms=("bias", "priority", "times_shown"))
    assert training.version.spec.remembered == ["times_shown"]
    assert "as if a pick had no later effect" in words(staff_client.get(training.get_absolute_url()))
    assert staff_client.get(training.version.get_absolute_url()).status_code == 200
