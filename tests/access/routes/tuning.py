from tests.harness.access import ANALYST, MAINTAINER, VIEWER, Route
from tests.harness.tunings import finished_tuning, unfinished_tuning


def staged():
    return [finished_tuning().pk]


def queued():
    return [unfinished_tuning().pk]


ROUTES = {
    "tuning:list": Route(VIEWER),
    "tuning:new": Route(ANALYST),
    "tuning:detail": Route(VIEWER, staged),
    "tuning:progress": Route(VIEWER, queued),
    "tuning:download": Route(VIEWER, staged),
    "tuning:adopt": Route(MAINTAINER, staged),
    "tuning:reject": Route(MAINTAINER, staged),
}
