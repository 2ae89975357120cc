"""Calibrating from Python."""

from dataclasses import replace

import numpy as np
import pytest

from simulations.experiments.core.known_truth import calibration_piece
from simulations.experiments.core.planted import PlantedGenerator
from simulations.experiments.core.settings import Settings
from simulations.experiments.model.planted import PlantedWorld
from simulations.experiments.model.sizes import ForestSize
from simulations.experiments.sequential import InvalidInput, Schedule, calibrate

pytestmark = pytest.mark.usefixtures("few_refits")

SOURCE = PlantedGenerator(PlantedWorld())
SMALL = {"treatments": SOURCE.treatments, "forest": ForestSize(5, 3, 2, 5, 20), "metric": "revenue"}


def test_it_pools_every_visitors_lifts_over_experiments_that_differ():
    settings = Settings(schedule=Schedule.of([100, 50]), **SMALL)
    first, second = (calibration_piece(SOURCE, settings, index) for index in range(2))
    calibration = calibrate(generator=SOURCE, schedule=np.array([100, 50]), n_experiments=2, **SMALL)

    assert first.intervals == 300
    assert first.covered != second.covered
    assert calibration.actual[5] == (first.covered[5] + second.covered[5]) / 600
    assert (calibration.metric, calibration.n_treatments) == ("revenue", 3)


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"generator": lambda index, plan: replace(SOURCE(index, plan), truth=None)}, "generator"),
        ({"generator": lambda index, plan: None}, "generator"),
        ({"schedule": Schedule.fixed(100)}, "schedule"),
        ({"schedule": 100}, "schedule"),
        ({"schedule": []}, "schedule"),
        ({"n_experiments": 0}, "calibration"),
    ],
)
def test_what_cannot_be_calibrated_is_refused(changes, field):
    with pytest.raises(InvalidInput) as refusal:
        calibrate(**{"generator": SOURCE, "schedule": [100], **SMALL} | changes)
    assert list(refusal.value.problems) == [field]
