from tests.harness.access import ANALYST, VIEWER, Route
from tests.harness.evaluations import finished_evaluation

ROUTES = {
    "rollouts:list": Route(VIEWER),
    "rollouts:new": Route(ANALYST),
    "rollouts:detail": Route(VIEWER, lambda: [finished_evaluation().pk]),
    "rollouts:retry": Route(ANALYST, lambda: [finished_evaluation().pk]),
    "rollouts:episode": Route(VIEWER, lambda: [finished_evaluation().pk, 0]),
}
