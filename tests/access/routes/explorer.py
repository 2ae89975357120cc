from tests.access.routes.runs import finished
from tests.harness.access import VIEWER, Route

ROUTES = {
    "runs:events": Route(VIEWER, finished),
    "runs:events_csv": Route(VIEWER, finished),
    "runs:events_parquet": Route(VIEWER, finished),
    "runs:users": Route(VIEWER, finished),
    "runs:story": Route(VIEWER, lambda: [*finished(), "u0"]),
    "runs:learning": Route(VIEWER, finished),
    "runs:table": Route(VIEWER, lambda: [*finished(), "differences"]),
}
