from dataclasses import replace

from tests.harness.access import ANALYST, VIEWER, Route
from tests.harness.runs import finished_run


def waiting():
    return [finished_run(judge="file", n_rounds=2).pk]


ROUTES = {
    "file_judging:requests": Route(VIEWER, waiting),
    "file_judging:responses": Route(ANALYST, waiting),
    "api:run_requests": Route.api(waiting, get=VIEWER),
    "api:run_responses": replace(
        Route.api(waiting, post=ANALYST), path="/api/v1/runs/{}/responses?allow_missing=true"
    ),
}
