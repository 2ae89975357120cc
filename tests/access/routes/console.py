from tests.harness.access import ANYONE, VIEWER, Route

ROUTES = {
    "home": Route(VIEWER),
    "login": Route(ANYONE),
    "sign_on": Route(ANYONE),
    "sign_on_callback": Route(ANYONE),
    "send_again": Route(VIEWER),
    "logout": Route(ANYONE),
    "password_change": Route(VIEWER),
    "audit": Route(VIEWER),
    "health:healthz": Route(ANYONE),
    "health:status": Route(VIEWER),
    "health:warning": Route(VIEWER),
}
