import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connections, transaction
from django.utils import timezone

from oo_admin.alerts import delivery as deliveries
from oo_admin.alerts.delivery import deliver_due, deliver_in_background, try_now
from oo_admin.alerts.models import Alert, Delivery
from oo_admin.alerts.services import add_recipient, raise_alert, remove_recipient, send_ping
from tests.harness.policy_service import Reply
from tests.harness.programs import wait_until
from tests.harness.receivers import SECRET

pytestmark = pytest.mark.django_db


def alert(key="It fell"):
    raise_alert(key, "regression", key, "By a lot.", "/nightly/")


def time_passes():
    Delivery.objects.update(next_try_at=timezone.now())


def test_an_alert_raised_twice_arrives_once_by_each_route(mail, webhook):
    add_recipient("ann@example.com", None)
    add_recipient(webhook.url, None)
    for _ in range(2):
        alert()
        deliver_due()
    assert [message["Subject"] for message in mail.messages] == ["[oO Admin] It fell"]
    assert [body["text"] for body in webhook.accepted] == ["It fell\nBy a lot.\nIn the console: /nightly/"]
    assert set(Delivery.objects.values_list("status", "url")) == {("sent", "")}


def test_an_alert_is_rolled_back_with_what_it_reports():
    with transaction.atomic():
        alert()
        transaction.set_rollback(True)
    assert not Alert.objects.exists()


def test_an_alert_outlasts_an_outage_of_the_mail_server_which_does_not_delay_the_webhook(mail, webhook):
    add_recipient("ann@example.com", None)
    add_recipient(webhook.url, None)
    mail.stop()
    alert()
    deliver_due()
    email = Delivery.objects.get(channel="email")
    assert (email.status, email.cause) == ("pending", "Could not use the mail server: Connection refused.")
    assert len(webhook.accepted) == 1

    mail.start()
    deliver_due()
    assert not mail.messages
    time_passes()
    deliver_due()
    assert (len(mail.messages), len(webhook.accepted)) == (1, 1)


def test_the_wait_doubles_up_to_half_an_hour_and_no_log_holds_the_url(webhook, caplog):
    add_recipient(webhook.url, None)
    webhook.reply = Reply(404, f"Cannot POST /services/{SECRET}".encode())
    alert()
    waits = []
    with caplog.at_level("DEBUG"):
        for _ in range(10):
            time_passes()
            deliver_due()
            waits.append((Delivery.objects.get().next_try_at - timezone.now()).total_seconds())
    assert waits == pytest.approx([10, 20, 40, 80, 160, 320, 640, 1280, 1800, 1800], abs=4)
    assert "did not reach 127.0.0.1. It answered with status 404." in caplog.text
    assert SECRET not in caplog.text


@pytest.mark.parametrize("status", [400, 404, 429, 500])
def test_a_recovery_does_not_overtake_its_failure(webhook, status):
    add_recipient(webhook.url, None)
    webhook.intercept = lambda call: Reply(status) if "Failed" in call.body["text"] else None
    alert("Failed")
    alert("Recovered")
    deliver_due()
    assert try_now(Delivery.objects.last())
    assert not webhook.accepted
    webhook.intercept = lambda call: None
    time_passes()
    deliver_due()
    assert [body["text"].split()[0] for body in webhook.accepted] == ["Failed", "Recovered"]


def test_a_message_that_is_always_rejected_gives_way_to_later_ones_and_never_follows_them(webhook):
    add_recipient(webhook.url, None)
    webhook.intercept = lambda call: Reply(400, b"invalid_payload") if "Odd" in call.body["text"] else None
    alert("Odd")
    alert("Plain")
    for _ in range(deliveries.PATIENCE):
        time_passes()
        deliver_due()
    assert list(Delivery.objects.values_list("status", flat=True)) == ["dropped", "sent"]


@pytest.mark.parametrize(
    ("header", "seconds"), [("120", 120), ("1e99", 3600), ("Fri, 01 Jan 2100 00:00:00 GMT", 3600)]
)
def test_neither_a_new_alert_nor_a_click_cuts_retry_after_short(webhook, header, seconds):
    add_recipient(webhook.url, None)
    webhook.reply = Reply(429, b"rate_limited", {"Retry-After": header})
    alert("One")
    deliver_due()
    webhook.reply = Reply()
    alert("Two")
    deliver_due()
    assert not try_now(Delivery.objects.last())
    waits = [(each.next_try_at - timezone.now()).total_seconds() for each in Delivery.objects.all()]
    assert (len(webhook.calls), waits) == (1, pytest.approx([seconds] * 2, abs=4))
    Delivery.objects.update(next_try_at=timezone.now(), not_before=timezone.now())
    deliver_due()
    assert len(webhook.accepted) == 2


@pytest.mark.parametrize("answer", ["OK", "OK (not found)", "OK (rate limited)"])
def test_a_ping_that_healthchecks_ignores_is_not_delivered(webhook, answer):
    webhook.reply = Reply(200, answer.encode())
    send_ping("monday", webhook.url)
    deliver_due()
    ping = Delivery.objects.get()
    assert (ping.status, answer in ping.cause) == (("sent", False) if answer == "OK" else ("pending", True))


def test_a_server_that_is_down_is_tried_once_for_all_its_alerts(mail):
    add_recipient("ann@example.com", None)
    mail.stop()
    alert("One")
    alert("Two")
    deliver_due()
    deliver_due()
    assert list(Delivery.objects.exclude(cause="").values_list("attempts", flat=True)) == [1, 0]


def test_what_a_dead_process_claimed_is_sent_when_its_claim_ends(webhook):
    add_recipient(webhook.url, None)
    alert()
    Delivery.objects.update(attempts=1, claimed_until=timezone.now() + deliveries.CLAIM)
    deliver_due()
    assert not try_now(Delivery.objects.get())
    assert not webhook.calls
    Delivery.objects.update(claimed_until=timezone.now())
    deliver_due()
    assert len(webhook.accepted) == 1


def test_a_removed_recipient_is_sent_nothing_more(webhook):
    recipient = add_recipient(webhook.url, None)
    alert()
    remove_recipient(recipient.pk, None)
    deliver_due()
    assert not webhook.calls
    assert Delivery.objects.values_list("status", "recipient").get() == ("dropped", None)


def test_a_ping_is_sent_once_and_never_late(webhook):
    send_ping("monday", webhook.url)
    Alert.objects.update(created_at=timezone.now() - timedelta(minutes=61))
    send_ping("tuesday", webhook.url)
    send_ping("tuesday", webhook.url)
    deliver_due()
    assert len(webhook.calls) == 1
    assert list(Delivery.objects.values_list("status", flat=True)) == ["dropped", "sent"]


@pytest.mark.django_db(transaction=True)
def test_several_schedulers_send_each_alert_once(webhook):
    add_recipient(webhook.url, None)
    webhook.latency = 0.02
    for number in range(5):
        alert(str(number))
    together = threading.Barrier(4)

    def beat(_):
        together.wait()
        deliver_due()
        connections.close_all()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(beat, range(4)))
    deliver_due()
    assert [body["text"][0] for body in webhook.accepted] == list("01234")


@pytest.mark.django_db(transaction=True)
def test_the_chore_returns_while_the_receiver_is_still_thinking(webhook):
    add_recipient(webhook.url, None)
    answer = threading.Event()
    webhook.intercept = lambda call: None if answer.wait(30) else Reply(500)
    alert()
    deliver_in_background()
    wait_until(lambda: webhook.calls, "the call")
    assert Delivery.objects.get().status == "pending"
    answer.set()
    wait_until(lambda: not any(each.name == "alerts" for each in threading.enumerate()), "the round")
    assert Delivery.objects.get().status == "sent"
