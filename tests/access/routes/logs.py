from uuid import uuid4

from oo_admin.jobs.services import cancel_job
from simulations.logs.evaluation.records import Target
from simulations.logs.services import start_evaluation
from tests.harness.access import ANALYST, MAINTAINER, VIEWER, Route
from tests.harness.stored_logs import (
    COLUMNS,
    evaluated,
    fittable,
    fitted,
    imported,
    queued_fit,
    queued_import,
)


def queued():
    return [queued_import().pk]


def cancelled(subject):
    cancel_job(subject.job, None)
    return [subject.pk]


def queued_evaluation():
    return start_evaluation(imported().pk, Target(), None)


ROWS = {"rows": [{"item": "a", "click": 1, "propensity": 0.5}]}
ROUTES = {
    "logs:list": Route(VIEWER),
    "logs:new": Route(ANALYST),
    "logs:confirm": Route(ANALYST, lambda: [uuid4()]),
    "logs:from_serving": Route(ANALYST),
    "logs:detail": Route(VIEWER, queued),
    "logs:correct": Route(ANALYST, queued),
    "logs:delete": Route(ANALYST, queued),
    "logs:evaluate": Route(ANALYST, lambda: [imported().pk]),
    "logs:new_fit": Route(MAINTAINER, queued),
    "logs:evaluation": Route(VIEWER, lambda: [evaluated().pk]),
    "logs:evaluation_file": Route(VIEWER, lambda: [evaluated().pk]),
    "logs:fit": Route(VIEWER, lambda: [queued_fit().pk]),
    "logs:delete_evaluation": Route(ANALYST, lambda: [evaluated().pk]),
    "logs:delete_fit": Route(MAINTAINER, lambda: [queued_fit().pk]),
    "logs:export": Route(VIEWER),
    "api:export_served_decisions": Route.api(get=VIEWER),
    "api:logs": Route.api(body=ROWS, get=VIEWER, post=ANALYST),
    "api:log_from_serving": Route.api(post=ANALYST),
    "api:log": Route.api(lambda: cancelled(queued_import()), get=VIEWER, delete=ANALYST),
    "api:cancel_log": Route.api(queued, post=ANALYST),
    "api:retry_log": Route.api(lambda: cancelled(queued_import()), post=ANALYST),
    "api:correct_log": Route.api(lambda: cancelled(queued_import()), {"mapping": COLUMNS}, post=ANALYST),
    "api:evaluate_log": Route.api(lambda: [imported().pk], post=ANALYST),
    "api:log_evaluations": Route.api(get=VIEWER),
    "api:log_evaluation": Route.api(lambda: [evaluated().pk], get=VIEWER, delete=ANALYST),
    "api:cancel_log_evaluation": Route.api(lambda: [queued_evaluation().pk], post=ANALYST),
    "api:retry_log_evaluation": Route.api(lambda: cancelled(queued_evaluation()), post=ANALYST),
    "api:log_evaluation_result": Route.api(lambda: [evaluated().pk], get=VIEWER),
    "api:fit_log": Route.api(lambda: [fittable().pk], {"name": "posted"}, post=MAINTAINER),
    "api:fits": Route.api(get=VIEWER),
    "api:fit": Route.api(lambda: cancelled(queued_fit()), get=VIEWER, delete=MAINTAINER),
    "api:cancel_fit": Route.api(lambda: [queued_fit().pk], post=ANALYST),
    "api:retry_fit": Route.api(lambda: cancelled(queued_fit()), post=ANALYST),
    "api:fit_result": Route.api(lambda: [fitted().pk], get=VIEWER),
}
