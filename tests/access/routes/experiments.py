from uuid import uuid4

from oo_admin.jobs.services import cancel_job
from simulations.experiments.services import simulate_rounds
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


def under_way(cancelled=False):
    experiment = simulated_experiment()
    job = simulate_rounds(experiment.pk, 0, None)
    if cancelled:
        cancel_job(job, None)
    return [experiment.pk]


def cancelled_calibration():
    calibration = unfinished_calibration()
    cancel_job(calibration.job, None)
    return [calibration.pk]


def with_a_calibration():
    CHOSEN["calibration"] = str(finished_calibration(metric="revenue").pk)
    return first_round()


CHOSEN = {"calibration": None}
RESULTS = {
    "rows": [{"treatment": ["old", "new"][each % 2], "outcome": each % 3} for each in range(60)],
    "mapping": {"split": "equal"},
}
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
    "api:experiments": Route.api(body={"treatments": ["random"]}, get=VIEWER, post=ANALYST),
    "api:experiment": Route.api(real, get=VIEWER, delete=ANALYST),
    "api:experiment_job": Route.api(under_way, get=VIEWER),
    "api:cancel_experiment_job": Route.api(under_way, post=ANALYST),
    "api:retry_experiment_job": Route.api(lambda: under_way(cancelled=True), post=ANALYST),
    "api:experiment_round": Route.api(lambda: [with_a_round(real_experiment()).pk, 1], get=VIEWER),
    "api:experiment_plan": Route.api(first_round, get=VIEWER),
    "api:advance_experiment": Route.api(
        lambda: [simulated_experiment().pk, 1], {"to_the_end": True}, post=ANALYST
    ),
    "api:experiment_cells": Route.api(first_round, {"cells": {"explore": 1}}, put=ANALYST),
    "api:experiment_cap": Route.api(first_round, {"outcome_cap": 5}, put=ANALYST),
    "api:experiment_calibration": Route.api(with_a_calibration, CHOSEN, put=ANALYST),
    "api:experiment_assignments": Route.api(first_round, {"rows": [{"visitor_id": "a"}]}, post=VIEWER),
    "api:preview_experiment_results": Route.api(first_round, RESULTS, post=ANALYST),
    "api:experiment_results": Route.api(first_round, RESULTS, post=ANALYST),
    "api:calibrations": Route.api(get=VIEWER, post=ANALYST),
    "api:calibration": Route.api(cancelled_calibration, get=VIEWER, delete=ANALYST),
    "api:cancel_calibration": Route.api(lambda: [unfinished_calibration().pk], post=ANALYST),
    "api:retry_calibration": Route.api(cancelled_calibration, post=ANALYST),
    "api:calibration_result": Route.api(lambda: [finished_calibration().pk], get=VIEWER),
}
