from tests.harness.access import MAINTAINER, VIEWER, Route
from tests.harness.trials import started

NEW = {"challenger": "linucb-v1", "share": 0.1, "reward_wait_seconds": 60, "reason": "A run says so."}


def running():
    return [started(share=0.1).pk]


ROUTES = {
    "trials:list": Route(VIEWER),
    "trials:new": Route(MAINTAINER),
    "trials:detail": Route(VIEWER, running),
    "trials:share": Route(MAINTAINER, running),
    "trials:stop": Route(MAINTAINER, running),
    "api:trials": Route.api(body=NEW, get=VIEWER, post=MAINTAINER),
    "api:trial": Route.api(running, get=VIEWER),
    "api:trial_share": Route.api(running, body={"share": 0.2}, post=MAINTAINER),
    "api:stop_trial": Route.api(running, post=MAINTAINER),
}
