from simulations.runs.services import set_pinned
from tests.harness.access import ANALYST, VIEWER, Route
from tests.harness.runs import finished_run, unfinished_run


def finished():
    return [finished_run(n_rounds=2).pk]


def unfinished():
    return [unfinished_run().pk]


def pinned():
    run = unfinished_run()
    set_pinned(run, None, True)
    return [run.pk]


ROUTES = {
    "runs:list": Route(VIEWER),
    "runs:new": Route(ANALYST),
    "runs:compare": Route(VIEWER),
    "runs:storage": Route(VIEWER),
    "runs:example": Route(ANALYST),
    "runs:detail": Route(VIEWER, finished),
    "runs:provisional": Route(VIEWER, unfinished),
    "runs:again": Route(ANALYST, finished),
    "runs:pin": Route(ANALYST, finished),
    "runs:unpin": Route(ANALYST, pinned),
    "runs:sizing": Route(ANALYST),
    "runs:what_if": Route(VIEWER, finished),
    "runs:agreement": Route(VIEWER, finished),
    "runs:notes": Route(ANALYST, finished),
    "runs:delete": Route(ANALYST, finished),
    "runs:report": Route(VIEWER, finished),
    "runs:download": Route(VIEWER, finished),
}
