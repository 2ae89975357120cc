from tests.harness.access import ANALYST, VIEWER, Route
from tests.harness.sweeps import finished_sweep


def finished():
    return [finished_sweep(n_rounds=2).pk]


def without_its_run():
    sweep = finished_sweep(n_rounds=2)
    sweep.confirmation.job.delete()
    return [sweep.pk]


ROUTES = {
    "sweeps:list": Route(VIEWER),
    "sweeps:new": Route(ANALYST),
    "sweeps:detail": Route(VIEWER, finished),
    "sweeps:confirm": Route(ANALYST, without_its_run),
    "sweeps:csv": Route(VIEWER, finished),
}
