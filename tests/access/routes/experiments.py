from uuid import uuid4

from tests.harness.access import ANALYST, VIEWER, Route
from tests.harness.experiments import (
    finished_calibration,
    real_experiment,
    simulated_experiment,
    unfinished_calibration,
    with_a_round,
)


def real():
    return [real_experiment().pk]


def first_round():
    return [*real(), 1]


ROUTES = {
    "experiments:list": Route(VIEWER),
    "experiments:new": Route(ANALYST),
    "experiments:detail": Route(VIEWER, real),
    "experiments:round": Route(VIEWER, lambda: [with_a_round(real_experiment()).pk, 1]),
    "experiments:watch": Route(VIEWER, first_round),
    "experiments:advance": Route(ANALYST, lambda: [simulated_experiment().pk, 1]),
    "experiments:cap": Route(ANALYST, first_round),
    "experiments:cells": Route(ANALYST, first_round),
    "experiments:choose_calibration": Route(ANALYST, first_round),
    "experiments:calibrate": Route(ANALYST, lambda: [simulated_experiment().pk]),
    "experiments:plan": Route(VIEWER, first_round),
    "experiments:assignments": Route(VIEWER, first_round),
    "experiments:results": Route(ANALYST, first_round),
    "experiments:preview": Route(ANALYST, lambda: [*first_round(), uuid4()]),
    "experiments:delete": Route(ANALYST, real),
    "experiments:calibrations": Route(VIEWER),
    "experiments:new_calibration": Route(ANALYST),
    "experiments:calibration": Route(VIEWER, lambda: [unfinished_calibration().pk]),
    "experiments:delete_calibration": Route(ANALYST, lambda: [unfinished_calibration().pk]),
    "experiments:calibration_map": Route(VIEWER, lambda: [finished_calibration().pk]),
}
