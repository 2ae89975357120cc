from tests.harness.access import ANYONE, VIEWER, Route

ROUTES = {
    "home": Route(VIEWER),
    "login": Route(ANYONE),
    "logout": Route(ANYONE),
    "password_change": Route(VIEWER),
    "audit": Route(VIEWER),
    "health:healthz": Route(ANYONE),
    "health:status": Route(VIEWER),
    "health:warning": Route(VIEWER),
}
