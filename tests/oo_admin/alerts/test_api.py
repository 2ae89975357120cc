import pytest

from oo_admin.alerts.models import Recipient
from oo_admin.alerts.services import raise_alert
from tests.harness.api import Caller, changed, made, refusal
from tests.harness.policy_service import Reply
from tests.harness.receivers import SECRET, Webhook

pytestmark = pytest.mark.django_db


@pytest.fixture
def maintainer():
    return Caller("maintainer")


def test_a_failing_webhook_is_found_mended_and_removed_without_showing_its_url(maintainer, webhook):
    recipient = made(maintainer, "/recipients", {"address": webhook.url, "note": "#on-call"})
    path = f"/recipients/{recipient['id']}"
    assert changed(maintainer, "POST", f"{path}/test") == {"accepted": True, "cause": None}

    webhook.reply = Reply(status=404)
    tested = changed(maintainer, "POST", f"{path}/test")
    assert not tested["accepted"]
    raise_alert("key", "failed", "The night failed", "", "/")
    assert maintainer.every_item("/alerts?failing=true") == []
    retry = f"/deliveries/{maintainer.get('/alerts')['items'][0]['deliveries'][0]['id']}/retry"
    delivery = changed(maintainer, "POST", retry)
    assert (delivery["status"], "404" in delivery["cause"]) == ("pending", True)
    [alert] = maintainer.every_item("/alerts?failing=true")
    assert SECRET not in str([alert, tested, maintainer.get("/recipients"), maintainer.get("/audit-entries")])

    with Webhook() as other:
        changed(maintainer, "PUT", f"{path}/url", {"url": other.url})
        assert changed(maintainer, "POST", retry)["status"] == "sent"
        assert "The night failed" in other.accepted[0]["text"]
    refusal(maintainer("POST", retry), 409)
    assert maintainer("DELETE", path).status_code == 204
    refusal(maintainer("DELETE", path), 404)


def test_bad_and_doubled_addresses_are_named(maintainer):
    email = made(maintainer, "/recipients", {"address": "Ada@example.com"})
    for address in ("ada@example.com", "ada", "ftp://localhost/", "a\0@example.com"):
        assert list(refusal(maintainer("POST", "/recipients", {"address": address}), 422)["fields"]) == [
            "address"
        ]
    refusal(maintainer("PUT", f"/recipients/{email['id']}/url", {"url": "http://127.0.0.1/hook"}), 404)
    assert Recipient.objects.count() == 1
