from django.contrib.auth.models import User

from policies.selectors import version_named
from simulations.promotion.services import promote
from simulations.trials.services import start_trial
from tests.harness.access import ANALYST, MAINTAINER, VIEWER, Route
from tests.harness.runs import finished_run


def a_run():
    return [finished_run(n_rounds=2).pk]


def promoted():
    user = User.objects.create_user("promoter")
    return [
        promote(finished_run(n_rounds=2), "linucb-v1", user, replacing="egreedy-v1", reason="Why not.").pk
    ]


def a_trial():
    user = User.objects.create_user("trier")
    return [
        start_trial(version_named("random"), user, share=0.5, reward_wait_seconds=1, reason="Why not.").pk
    ]


def promoted_once():
    promoted()
    return []


ROUTES = {
    "api:promotions": Route.api(body={"policy": "random", "reason": "Why not."}, get=VIEWER, post=MAINTAINER),
    "api:promotion": Route.api(promoted, get=VIEWER),
    "api:rollback": Route.api(promoted_once, post=MAINTAINER),
    "promotion:new": Route(MAINTAINER),
    "promotion:from_trial": Route(MAINTAINER, a_trial),
    "promotion:switch_run": Route(ANALYST),
    "promotion:register_for_trial": Route(MAINTAINER),
    "promotion:history": Route(VIEWER),
    "promotion:promote": Route(MAINTAINER, a_run),
    "promotion:detail": Route(VIEWER, promoted),
    "promotion:download": Route(VIEWER, promoted),
    "promotion:roll_back": Route(MAINTAINER, promoted),
    "api:decision_record": Route.api(promoted, get=VIEWER),
    "api:switch_run": Route.api(body={"policy": "random"}, post=ANALYST),
    "api:register_candidate": Route.api(body={"policy": "random"}, post=MAINTAINER),
}
