from oo_admin.jobs.services import cancel_job
from tests.harness.access import ANALYST, MAINTAINER, VIEWER, Route
from tests.harness.tunings import finished_tuning, unfinished_tuning


def staged():
    return [finished_tuning().pk]


def queued():
    return [unfinished_tuning().pk]


def cancelled():
    work = unfinished_tuning()
    cancel_job(work.job, None)
    return [work.pk]


ROUTES = {
    "tuning:list": Route(VIEWER),
    "tuning:new": Route(ANALYST),
    "tuning:detail": Route(VIEWER, staged),
    "tuning:progress": Route(VIEWER, queued),
    "tuning:download": Route(VIEWER, staged),
    "tuning:adopt": Route(MAINTAINER, staged),
    "tuning:reject": Route(MAINTAINER, staged),
    "tuning:delete": Route(ANALYST, cancelled),
    "api:tunings": Route.api(body={"policy": "random", "n_users": 10}, get=VIEWER, post=ANALYST),
    "api:tuning": Route.api(cancelled, get=VIEWER, delete=ANALYST),
    "api:cancel_tuning": Route.api(queued, post=ANALYST),
    "api:retry_tuning": Route.api(cancelled, post=ANALYST),
    "api:tuning_result": Route.api(staged, get=VIEWER),
    "api:adopt_tuning": Route.api(staged, post=MAINTAINER),
    "api:reject_tuning": Route.api(staged, post=MAINTAINER),
}
