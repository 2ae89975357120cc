from tests.harness.access import MAINTAINER, VIEWER, Route

ROUTES = {
    "live:overview": Route(VIEWER),
    "live:panels": Route(VIEWER),
    "live:alert": Route(MAINTAINER),
    "api:live": Route.api(get=VIEWER),
    "api:live_alert": Route.api(body={"minutes": 60}, get=VIEWER, put=MAINTAINER),
}
