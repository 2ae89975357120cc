from oo_admin.jobs.services import cancel_job
from tests.harness.access import ANALYST, VIEWER, Route
from tests.harness.sweeps import finished_sweep, unfinished_sweep


def finished():
    return [finished_sweep(n_rounds=2).pk]


def without_its_run():
    sweep = finished_sweep(n_rounds=2)
    sweep.confirmation.job.delete()
    return [sweep.pk]


def queued():
    return [unfinished_sweep().pk]


def cancelled():
    work = unfinished_sweep()
    cancel_job(work.job, None)
    return [work.pk]


ROUTES = {
    "sweeps:list": Route(VIEWER),
    "sweeps:new": Route(ANALYST),
    "sweeps:detail": Route(VIEWER, finished),
    "sweeps:confirm": Route(ANALYST, without_its_run),
    "sweeps:csv": Route(VIEWER, finished),
    "sweeps:delete": Route(ANALYST, cancelled),
    "api:sweeps": Route.api(
        body={"policy": "egreedy-v1", "values": {"epsilon": [0.2]}}, get=VIEWER, post=ANALYST
    ),
    "api:sweep": Route.api(cancelled, get=VIEWER, delete=ANALYST),
    "api:cancel_sweep": Route.api(queued, post=ANALYST),
    "api:retry_sweep": Route.api(cancelled, post=ANALYST),
    "api:sweep_result": Route.api(finished, get=VIEWER),
    "api:sweep_csv": Route.api(finished, get=VIEWER),
    "api:confirm_sweep": Route.api(without_its_run, post=ANALYST),
}
