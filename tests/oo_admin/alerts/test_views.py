import pytest
from django.contrib.admin.models import LogEntry

from oo_admin.alerts.delivery import deliver_due
from oo_admin.alerts.models import Delivery, Recipient
from oo_admin.alerts.services import add_recipient, raise_alert, send_ping
from tests.harness.pages import words
from tests.harness.policy_service import Reply
from tests.harness.receivers import SECRET


def test_with_no_recipients_an_alert_shows_as_text_and_nobody_is_told(staff_client, webhook):
    raise_alert("key", "failed", "<b>It</b> failed", "<i>Badly</i>", "/")
    send_ping("key", webhook.url)
    deliver_due()
    page = staff_client.get("/alerts/", {"page": "\x00"})
    assert "Nobody is told." in words(page)
    assert "&lt;b&gt;It" in page.text
    assert "&lt;i&gt;Badly" in page.text
    assert "Ping" not in words(page)


def test_a_webhook_is_added_tested_and_removed_without_its_url_being_shown(staff_client, webhook):
    added = staff_client.post("/alerts/recipients/new/", {"address": webhook.url, "note": "#oo"}, follow=True)
    path = f"/alerts/recipients/{Recipient.objects.get().pk}"
    tested = staff_client.post(f"{path}/test/", follow=True)
    removed = staff_client.post(f"{path}/remove/", follow=True)
    assert "The webhook accepted the test for 127.0.0.1 (#oo)." in words(tested)
    assert len(webhook.accepted) == 1
    assert "Nobody is told." in words(removed)
    assert list(LogEntry.objects.values_list("object_repr", flat=True)) == ["127.0.0.1 (#oo)"] * 2
    assert SECRET not in added.text + tested.text + removed.text + staff_client.get("/audit/").text


@pytest.mark.parametrize(
    ("address", "error"),
    [
        ("ann", "Enter one email address"),
        ("a@example.com\nBcc: b@example.com", "Enter one email address"),
        ("a\x00@example.com", "Null characters"),
        ("ANN@example.com", "is a recipient already"),
        ("ftp://localhost/x", "Enter a whole URL"),
        ("http://[/x", "Enter a whole URL"),
        ("http://localhost:99999/x", "Enter a whole URL"),
        ("https://hooks.example.com/x", "OO_ALLOWED_OUTBOUND_HOSTS"),
    ],
)
def test_a_bad_address_is_refused_with_the_cause(staff_client, address, error):
    add_recipient("ann@example.com", None)
    assert error in words(staff_client.post("/alerts/recipients/new/", {"address": address}))
    assert Recipient.objects.count() == 1


def test_a_test_without_a_mail_server_says_so(staff_client):
    recipient = add_recipient("ann@example.com", None)
    page = staff_client.post(f"/alerts/recipients/{recipient.pk}/test/", follow=True)
    assert "The test did not reach ann@example.com. Email is not set up." in words(page)


@pytest.mark.django_db(transaction=True)
def test_a_failed_delivery_shows_until_it_is_tried_again(staff_client, webhook):
    add_recipient(webhook.url, None)
    webhook.reply = Reply(503, b"")
    raise_alert("key", "failed", "It failed", "", "/")
    deliver_due()
    assert "It answered with status 503. 1 attempt · next try" in words(staff_client.get("/alerts/"))
    assert "1 delivery of an alert has failed" in words(staff_client.get("/status/"))

    webhook.reply = Reply()
    retry = f"/alerts/deliveries/{Delivery.objects.get().pk}/retry/"
    assert "It was delivered" in words(staff_client.post(retry, follow=True))
    assert "no longer waiting" in words(staff_client.post(retry, follow=True))
    assert len(webhook.accepted) == 1
    assert "of an alert has failed" not in words(staff_client.get("/status/"))
