import html
import re

import pytest

from oo_admin.jobs.execution import execute, execute_here
from oo_admin.jobs.models import Job
from oo_admin.jobs.queue import claim
from oo_admin.jobs.services import cancel_job, retry_job
from simulations.experiments.core.planted import PlantedGenerator
from simulations.experiments.core.schedule import Schedule
from simulations.experiments.model.calibration import Calibration as CoverageMap
from simulations.experiments.model.planted import PlantedWorld
from simulations.experiments.models import Calibration, Experiment
from simulations.experiments.records import CalibrationConfig
from simulations.experiments.sequential import calibrate
from simulations.experiments.services import simulate_rounds
from simulations.experiments.sources.simulated import SimulatedSource
from simulations.experiments.sources.simulated_config import METRIC
from tests.harness.experiments import (
    finished_calibration,
    real_experiment,
    simulated_experiment,
    unfinished_calibration,
    with_a_round,
    worked,
)
from tests.harness.pages import charts, words
from tests.simulations.experiments.test_pages import create

pytestmark = pytest.mark.django_db

SMALL = {
    "metric": "revenue",
    "n_treatments": 2,
    "n_experiments": 2,
    "n_rounds": 1,
    "n_visitors": 60,
    "forest": "small",
    "seed": 3,
    "once": "1",
}


def expected_map(source, metric):
    return calibrate(
        generator=source,
        treatments=source.treatments,
        schedule=[60],
        n_experiments=2,
        seed=3,
        metric=metric,
        forest="small",
    )


def test_a_calibration_resumes_from_its_pieces_and_shows_the_pooled_curve(staff_client):
    for _ in range(2):
        address = staff_client.post("/experiments/calibrations/new/", SMALL).url
    job = Calibration.objects.get().job
    execute(claim(job.pk))
    cancel_job(job, None)
    assert "1 of 2 experiments" in words(staff_client.get(address))
    assert staff_client.get(f"{address}map.json").status_code == 404
    retry_job(job, None)
    execute_here(job)

    expected = expected_map(PlantedGenerator(PlantedWorld(n_arms=2)), "revenue")
    assert CoverageMap.model_validate_json(staff_client.get(f"{address}map.json").getvalue()) == expected
    (figure,) = charts(staff_client.get(address)).values()
    assert figure["data"][0]["y"] == [100 * share for share in expected.actual]
    assert "revenue" in words(staff_client.get("/experiments/calibrations/?status=done"))


@pytest.mark.parametrize(("n_visitors", "message"), [(59, "at least 60"), (20_001, "up to 20,000")])
def test_a_size_that_cannot_be_fitted_in_a_step_is_refused(staff_client, n_visitors, message):
    assert message in words(
        staff_client.post("/experiments/calibrations/new/", SMALL | {"n_visitors": n_visitors})
    )
    assert not Calibration.objects.exists()


def test_only_an_experiment_that_it_was_made_for_can_take_it(staff_client):
    calibration = finished_calibration(metric="revenue")

    def choose(metric, treatments):
        return create(
            staff_client, real=True, calibration=calibration.pk, metric=metric, treatments=treatments
        )

    assert "not 'clicks'" in choose("clicks", "a").context["form"].errors["calibration"][0]
    assert "2 treatments, not 3" in choose("revenue", "a\nb").context["form"].errors["calibration"][0]
    page = choose("revenue", "a").url
    assert Experiment.objects.get().settings.calibration == calibration.map
    assert "has no calibration" not in words(staff_client.get(page))


def test_one_made_for_a_simulated_experiment_is_measured_on_its_simulation(staff_client):
    experiment = simulated_experiment()
    address = staff_client.post(f"{experiment.get_absolute_url()}calibrate/", SMALL).url
    execute_here(Job.objects.get())
    assert Calibration.objects.get().map == expected_map(SimulatedSource(experiment.simulation), METRIC)

    page = staff_client.get(address)
    assert "measured on random, priority-first in the scenario default" in words(page)
    link = html.unescape(re.search(r'href="(/experiments/new/[^"]+)"', page.text)[1])
    initial = {field.name: field.value() for field in staff_client.get(link).context["form"]}
    created = create(staff_client, **initial).url
    assert Experiment.objects.exclude(pk=experiment.pk).get().simulation == experiment.simulation
    assert "too narrow" not in words(staff_client.get(created))


def test_a_simulated_experiment_says_when_its_calibration_was_measured_on_something_else(staff_client):
    page = create(staff_client, calibration=finished_calibration().pk, treatments=["linucb-v1"]).url
    assert "measured on planted effects, not on this simulation" in words(staff_client.get(page))


@pytest.mark.parametrize(
    ("schedule", "rounds"),
    [(Schedule(), (3, 1000)), (Schedule.of([100, 300]), (2, 200)), (Schedule.fixed(5000, 20), (10, 2000))],
)
def test_a_calibration_takes_after_an_experiments_schedule_within_its_limits(schedule, rounds):
    like = CalibrationConfig.like(real_experiment(schedule=schedule).settings, None)
    assert (like.n_rounds, like.n_visitors, like.metric) == (*rounds, "revenue")


def test_one_chosen_later_corrects_the_rounds_that_follow_and_outlives_its_deletion(staff_client):
    experiment = with_a_round(real_experiment())
    page, before = experiment.get_absolute_url(), experiment.state()
    choose = f"{page}rounds/2/calibration/"
    other = unfinished_calibration(metric="revenue")
    assert "No finished calibration" in words(staff_client.post(choose, {"calibration": other.pk}))

    calibration = finished_calibration(metric="revenue")
    assert "came before" in words(staff_client.post(choose, {"calibration": calibration.pk}, follow=True))
    staff_client.post(f"{calibration.get_absolute_url()}delete/")
    assert Calibration.objects.get() == other

    state = with_a_round(Experiment.objects.get()).state()
    assert (state.history[0], state.latest.plan) == (before.latest, before.plan)
    assert (state.latest.calibrated, state.settings.calibration) == (True, calibration.map)
    assert "came before" not in words(staff_client.get(page))
    assert "came before" in words(staff_client.get(f"{page}rounds/1/"))


def test_nothing_under_way_loses_or_changes_its_calibration(staff_client):
    running, experiment = unfinished_calibration(), simulated_experiment()
    assert "still running" in words(staff_client.post(f"{running.get_absolute_url()}delete/", follow=True))
    assert Calibration.objects.get() == running

    job = simulate_rounds(experiment.pk, 0, None)
    choice = {"calibration": finished_calibration().pk}
    staff_client.post(f"{experiment.get_absolute_url()}rounds/1/calibration/", choice)
    assert worked(job).settings.calibration is None


def test_a_calibration_of_an_older_model_is_marked_on_its_page_and_where_it_is_chosen(staff_client):
    calibration = finished_calibration(metric="revenue")
    page = calibration.get_absolute_url()
    assert "another version" not in words(staff_client.get(page))
    del calibration.stored_map["model_version"]
    calibration.save()
    assert "another version of the model" in words(staff_client.get(page))
    assert "for an older model" in staff_client.get("/experiments/new/?source=real").text
