from dataclasses import replace

from oo_admin.jobs.services import cancel_job
from tests.harness.access import ANALYST, VIEWER, Route
from tests.harness.evaluations import PLANNER, finished_evaluation, unfinished_evaluation


def queued():
    return [unfinished_evaluation().pk]


def cancelled():
    work = unfinished_evaluation()
    cancel_job(work.job, None)
    return [work.pk]


ROUTES = {
    "rollouts:list": Route(VIEWER),
    "rollouts:new": Route(ANALYST),
    "rollouts:detail": Route(VIEWER, lambda: [finished_evaluation().pk]),
    "rollouts:retry": Route(ANALYST, lambda: [finished_evaluation().pk]),
    "rollouts:episode": Route(VIEWER, lambda: [finished_evaluation().pk, 0]),
    "rollouts:delete": Route(ANALYST, cancelled),
    "api:model_evaluations": replace(
        Route.api(body={"player": "command", "seeds": [0]}, get=VIEWER, post=ANALYST),
        settings={"OO_LLM_COMMAND": PLANNER},
    ),
    "api:model_evaluation": Route.api(cancelled, get=VIEWER, delete=ANALYST),
    "api:cancel_model_evaluation": Route.api(queued, post=ANALYST),
    "api:retry_model_evaluation": Route.api(cancelled, post=ANALYST),
    "api:model_evaluation_result": Route.api(lambda: [finished_evaluation().pk], get=VIEWER),
    "api:ask_again": Route.api(lambda: [finished_evaluation("false").pk], post=ANALYST),
    "api:episodes": Route.api(queued, get=VIEWER),
    "api:episode": Route.api(lambda: [finished_evaluation().pk, 0], get=VIEWER),
}
