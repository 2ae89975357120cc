from oo_admin.alerts.models import Delivery
from oo_admin.alerts.services import add_recipient, raise_alert
from tests.harness.access import ANALYST, MAINTAINER, VIEWER, Route


def a_recipient():
    """Tests have no mail server set, so nothing is sent."""
    return [add_recipient("on-call@example.com", None).pk]


def a_webhook():
    return [add_recipient("http://127.0.0.1/hook", None).pk]


def a_delivery():
    a_recipient()
    raise_alert("key", "failed", "The night failed", "", "/")
    return [Delivery.objects.get().pk]


ROUTES = {
    "alerts:list": Route(VIEWER),
    "alerts:new": Route(MAINTAINER),
    "alerts:url": Route(MAINTAINER, a_webhook),
    "alerts:remove": Route(MAINTAINER, a_recipient),
    "alerts:test": Route(MAINTAINER, a_recipient),
    "alerts:retry": Route(ANALYST, a_delivery),
    "api:alerts": Route.api(get=VIEWER),
    "api:retry_delivery": Route.api(a_delivery, post=ANALYST),
    "api:recipients": Route.api(body={"address": "posted@example.com"}, get=VIEWER, post=MAINTAINER),
    "api:recipient": Route.api(a_recipient, get=VIEWER, delete=MAINTAINER),
    "api:recipient_url": Route.api(a_webhook, {"url": "http://127.0.0.1/other"}, put=MAINTAINER),
    "api:test_recipient": Route.api(a_recipient, post=MAINTAINER),
}
