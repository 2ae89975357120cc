import pytest

from simulations.experiments.core.planted import calibration_piece
from simulations.experiments.model.calibration import Calibration as CoverageMap
from simulations.experiments.model.planted import PlantedWorld
from simulations.experiments.models import Calibration, Experiment
from simulations.jobs.execution import execute, execute_here
from simulations.jobs.queue import claim
from simulations.jobs.services import cancel_job, retry_job
from tests.harness.experiments import finished_calibration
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

    pieces = [calibration_piece(PlantedWorld(n_arms=2), [60], 3, index) for index in range(2)]
    expected = CoverageMap.pool(pieces, metric="revenue", n_treatments=2)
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
