from uuid import uuid4

from tests.harness.access import ANALYST, MAINTAINER, VIEWER, Route
from tests.harness.stored_logs import evaluated, imported, queued_fit, queued_import


def queued():
    return [queued_import().pk]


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
}
