from django.contrib.auth.models import User

from simulations.promotion.services import promote
from tests.harness.access import MAINTAINER, VIEWER, Route
from tests.harness.runs import finished_run


def a_run():
    return [finished_run(n_rounds=2).pk]


def promoted():
    user = User.objects.create_user("promoter")
    return [
        promote(finished_run(n_rounds=2), "linucb-v1", user, replacing="egreedy-v1", reason="Why not.").pk
    ]


ROUTES = {
    "promotion:history": Route(VIEWER),
    "promotion:promote": Route(MAINTAINER, a_run),
    "promotion:detail": Route(VIEWER, promoted),
    "promotion:download": Route(VIEWER, promoted),
    "promotion:roll_back": Route(MAINTAINER, promoted),
}
