from tests.harness.access import ANALYST, MAINTAINER, VIEWER, Route
from tests.harness.trainings import finished_training, queued_training, serve_as_logged


def traffic():
    serve_as_logged(n_users=1, n_rounds=1)
    return []


def finished():
    return [finished_training().pk]


def queued():
    return [queued_training().pk]


def cancelled():
    return [queued_training(cancelled=True).pk]


ROUTES = {
    "training:list": Route(VIEWER),
    "training:new": Route(MAINTAINER),
    "training:detail": Route(VIEWER, finished),
    "training:download": Route(VIEWER, finished),
    "training:delete": Route(MAINTAINER, cancelled),
    "api:trainings": Route.api(traffic, {"name": "posted", "served": True}, get=VIEWER, post=MAINTAINER),
    "api:training": Route.api(cancelled, get=VIEWER, delete=MAINTAINER),
    "api:training_result": Route.api(finished, get=VIEWER),
    "api:cancel_training": Route.api(queued, post=ANALYST),
    "api:retry_training": Route.api(cancelled, post=ANALYST),
}
