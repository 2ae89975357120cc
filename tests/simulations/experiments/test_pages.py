"""Creating, reading and steering an experiment."""

import re

import pytest

from oo_admin.jobs.models import Job
from simulations.experiments.core.settings import GraduationRule
from simulations.experiments.forms import RealForm, SimulatedForm
from simulations.experiments.models import Experiment
from tests.harness.experiments import real_experiment, simulated_experiment, with_a_round, worked
from tests.harness.pages import charts, words
from tests.harness.scenarios import stored_scenario

pytestmark = pytest.mark.django_db

REAL = {"treatments": "new\n\n bold ", "metric": "revenue"}


def create(client, real=False, **changes):
    defaults = {field.name: field.value() for field in (RealForm if real else SimulatedForm)()}
    values = {name: value for name, value in (defaults | changes).items() if value is not None}
    return client.post(f"/experiments/new/{'?source=real' if real else ''}", values | {"once": "1"})


def test_the_defaults_make_one_simulated_experiment_however_often_they_are_sent(staff_client):
    first, second = create(staff_client), create(staff_client)
    experiment = Experiment.objects.get()
    assert first.url == second.url == experiment.get_absolute_url()
    assert experiment.settings.treatments == ("egreedy-v1", "priority-first", "linucb-v1")
    assert experiment.simulation.treatments == experiment.settings.treatments
    assert "has no calibration" in words(staff_client.get(first.url))
    assert "No rounds yet" in words(staff_client.get("/experiments/?source=simulated&q=egreedy"))


@pytest.mark.parametrize(
    ("changes", "sizes"),
    [
        ({}, [None] * 4),
        ({"n_visitors": 100, "growth": 2, "n_rounds": 3}, [100, 200, 400, None]),
        ({"n_visitors": 7, "sizes": "500, 1,000; 20"}, [500, 1000, 20, None]),
    ],
)
def test_a_real_experiment_takes_names_and_any_kind_of_schedule(staff_client, changes, sizes):
    create(staff_client, real=True, **REAL, **changes)
    experiment = Experiment.objects.get()
    assert (experiment.source, experiment.settings.treatments) == ("real", ("control", "new", "bold"))
    assert [experiment.settings.schedule.size(index) for index in range(4)] == sizes


@pytest.mark.parametrize(
    ("changes", "field", "message"),
    [
        ({"treatments": ["egreedy-v1"]}, "treatments", "more than once"),
        ({"treatments": ["oracle"]}, "treatments", "valid choice"),
        ({"n_visitors": ""}, "n_visitors", "at least 90 visitors"),
        ({"n_visitors": 30_000}, "__all__", "this would make 150,000"),
        ({"growth": 10, "n_rounds": 100}, "__all__", "holds up to"),
        ({"growth": 0.5}, "growth", "from 1 to 10"),
        ({"sizes": "100 many"}, "sizes", "whole numbers"),
        ({"min_control_weight": 0.95}, "__all__", "total under 1"),
        ({"min_p_positive": 95}, "min_p_positive", "less than 1"),
        ({"visit_tips": 0}, "visit_tips", "from 1 to"),
        ({"scenario": "notifications"}, "scenario", "lacks. random and linucb-actions run on any"),
        ({"treatments": ["linucb-actions"]}, "treatments", "needs a catalogue"),
        (REAL | {"real": True, "treatments": "New\nnew"}, "treatments", "could not tell"),
    ],
)
def test_bad_settings_are_refused_beside_their_field(staff_client, changes, field, message):
    response = create(staff_client, **changes)
    assert message in response.context["form"].errors[field][0]
    assert not Experiment.objects.exists()


def test_declared_covariates_are_listed_and_limit_the_visitors(staff_client):
    wide = {"of": "user", "levels": [f"level {each}" for each in range(50)], "description": "<i>Ours</i>"}
    stored_scenario(features={f"<b>{each}": wide for each in range(30)})

    refused = create(staff_client, scenario="ours", n_visitors=4000)
    assert "608 covariates, which leaves room for 16,447 visitors" in words(refused)
    page = staff_client.get(create(staff_client, scenario="ours").url)
    assert re.search("<b>29 ?A category, of the user. <i>Ours</i>", words(page))


def test_a_catalogue_brings_a_learner_to_compare(staff_client):
    create(staff_client, scenario="notifications", control="random", treatments=["linucb-actions"])
    simulation = Experiment.objects.get().simulation

    assert len(simulation.policies[1].terms) == len(simulation.scenario.actions)


def test_a_double_click_advances_one_round_and_the_page_compares_it_with_the_truth(staff_client):
    page = simulated_experiment().get_absolute_url()
    staff_client.post(f"{page}rounds/1/advance/")
    waiting = words(staff_client.post(f"{page}rounds/1/advance/", follow=True))
    assert "already under way" in waiting
    assert "Advance one round" not in waiting
    assert staff_client.get(f"{page}rounds/1/watch/").status_code == 204

    report = worked(Job.objects.get()).state().latest
    assert "oo:reload" in staff_client.get(f"{page}rounds/1/watch/")["HX-Trigger"]
    text = words(staff_client.get(page))
    assert report.summary in text
    assert f"{report.truth.coverage:.1%}" in text
    assert "Next: round 2, with 100 visitors" in text


def test_the_page_shows_candidates_and_segments_and_an_earlier_round_as_it_stood(staff_client):
    experiment = with_a_round(with_a_round(real_experiment(("old", "<b>new</b>"))))
    first, second = experiment.state().history
    page = experiment.get_absolute_url()

    latest = staff_client.get(page)
    assert "Ready to graduate" in words(latest)
    assert f"Where {second.candidates[0].rule}, <b>new</b> looks best. Credible" in words(latest)
    assert "Consider giving a candidate" in words(latest)
    assert "<b>new" not in latest.text
    assert "Against the truth" not in words(latest)
    lifts, allocation = charts(latest).values()
    assert [each["x"] for each in lifts["data"]] == [
        [second.lifts[0].observed.value],
        [second.lifts[0].model.value],
    ]
    assert allocation["data"][0]["y"] == pytest.approx([each.served["old"] / 2 for each in (first, second)])

    earlier = words(staff_client.get(f"{page}rounds/1/"))
    assert first.summary in earlier
    assert "Ready to graduate" not in earlier
    assert "What blocks it" in earlier
    assert "Upload results" not in earlier
    assert [staff_client.get(f"{page}rounds/{number}/").status_code for number in (0, 3)] == [404, 404]


def test_cells_must_add_up_and_reach_the_plan_until_they_are_taken_back(staff_client):
    address = f"{real_experiment().get_absolute_url()}rounds/1/"

    def control_after(values):
        staff_client.post(f"{address}cells/", values)
        return Experiment.objects.get().state().plan.cells["control"]

    assert "not 90%" in words(staff_client.post(f"{address}cells/", {"control": 20, "explore": 70}))
    assert control_after({"control": 1, "explore": 99}) == 0.01
    assert b'"control": 0.01' in staff_client.get(f"{address}plan.json").getvalue()
    assert control_after({"as_planned": ""}) == 0.5


def test_the_page_names_a_dropped_treatment(staff_client):
    experiment = with_a_round(real_experiment())
    stored = experiment.rounds.get()
    stored.record["report"]["dropped"] = ["new"]
    stored.save()
    assert "Dropped from Explore: new." in words(staff_client.get(experiment.get_absolute_url()))


def test_a_segment_whose_treatments_nearly_tie_names_no_best_one(staff_client):
    experiment = with_a_round(real_experiment())
    stored = experiment.rounds.get()
    stored.record["report"]["segments"][0] |= {"best": "new", "shares": {"old": 0.4, "new": 0.6}, "lifts": []}
    stored.save()
    assert words(staff_client.get(experiment.get_absolute_url())).count("new is ahead, but not clearly") == 1


def test_a_report_stored_without_observed_lifts_advises_no_graduation(staff_client):
    experiment = with_a_round(real_experiment(graduation_rule=GraduationRule(sustained_rounds=1)))
    assert "High confidence" in words(staff_client.get("/experiments/"))
    stored = experiment.rounds.get()
    report = stored.record["report"]
    for lift in (*report["lifts"], *(lift for each in report["segments"] for lift in each["lifts"])):
        del lift["observed"], lift["supported"], lift["not_yet"]
    stored.save()

    text = words(staff_client.get(experiment.get_absolute_url()))
    assert "Graduate nothing on this alone" in text
    assert not re.search("Ready to graduate|is ready|High", text)
    assert "Not checked" in words(staff_client.get("/experiments/"))
    assert with_a_round(experiment).state().has_graduation_candidate()


def test_deleting_asks_first(staff_client):
    address = f"{real_experiment().get_absolute_url()}delete/"
    assert "cannot be undone" in words(staff_client.get(address))
    assert Experiment.objects.exists()
    assert "No experiments yet" in words(staff_client.post(address, follow=True))
