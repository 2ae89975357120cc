from oo_admin.jobs.services import cancel_job
from oo_admin.models import Token
from oo_admin.tokens.services import create_token
from simulations.scenarios.services import create_scenario
from simulations.scenarios.shipped import shipped_scenarios
from tests.harness.access import ANALYST, MAINTAINER, VIEWER, Route, staff_member
from tests.harness.runs import command_judged_run, finished_run, unfinished_run

SCENARIO = shipped_scenarios()["default"].model_copy(update={"name": "ours"})
EDITED = SCENARIO.model_dump(mode="json") | {"description": "Edited."}


def finished():
    return [finished_run(n_rounds=2).pk]


def model_judged():
    return [command_judged_run().pk]


def queued():
    return [unfinished_run().pk]


def cancelled():
    run = unfinished_run()
    cancel_job(run.job, None)
    return [run.pk]


def scenario():
    return [create_scenario(SCENARIO, None).name]


def token():
    create_token(staff_member("viewer", "holder"), "Theirs", None)
    return [Token.objects.get(name="Theirs").pk]


ROUTES = {
    "api_reference": Route(VIEWER),
    "tokens:list": Route(VIEWER),
    "tokens:new": Route(VIEWER),
    "tokens:revoke": Route(VIEWER, token),
    "api:schema": Route.api(get=VIEWER),
    "api:runs": Route.api(get=VIEWER, post=ANALYST),
    "api:run": Route.api(finished, {"pinned": True}, get=VIEWER, patch=ANALYST, delete=ANALYST),
    "api:run_again": Route.api(queued, post=ANALYST),
    "api:report": Route.api(finished, get=VIEWER),
    "api:events_csv": Route.api(finished, get=VIEWER),
    "api:events_parquet": Route.api(finished, get=VIEWER),
    "api:run_table": Route.api(lambda: [*finished(), "actions"], get=VIEWER),
    "api:what_if": Route.api(finished, post=VIEWER),
    "api:agreement": Route.api(model_judged, get=VIEWER),
    "api:run_comparison": Route.api(queued, get=VIEWER),
    "api:audit_entries": Route.api(get=VIEWER),
    "api:status": Route.api(get=VIEWER),
    "api:import_scenario": Route.api(body=EDITED, post=MAINTAINER),
    "api:export_scenario": Route.api(scenario, get=VIEWER),
    "api:result": Route.api(finished, get=VIEWER),
    "api:events": Route.api(finished, get=VIEWER),
    "api:cancel_run": Route.api(queued, post=ANALYST),
    "api:retry_run": Route.api(cancelled, post=ANALYST),
    "api:scenarios": Route.api(body=EDITED, get=VIEWER, post=MAINTAINER),
    "api:scenario": Route.api(scenario, body=EDITED, get=VIEWER, put=MAINTAINER, delete=MAINTAINER),
}
