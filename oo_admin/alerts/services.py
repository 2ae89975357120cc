"""Storing alerts and pings, and managing who is told. Nothing here touches the network."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.text import Truncator

from oo_admin import audit
from oo_admin.alerts.addresses import check_email, check_url
from oo_admin.alerts.models import Alert, Channel, Delivery, Recipient, shown
from oo_admin.errors import InvalidInput
from oo_admin.text import single_line, storable


@transaction.atomic
def raise_alert(key: str, kind: str, subject: str, body: str, path: str) -> None:
    """Call it in the transaction that stores what happened. The same `key` never alerts twice.

    `subject` and `body` are plain text. `path` is a console path, which becomes a link.
    """
    fields = {"kind": kind, "subject": _one_line(subject), "body": storable(body), "path": path}
    alert, created = Alert.objects.get_or_create(key=key, defaults=fields)
    if created:
        Delivery.objects.bulk_create(
            Delivery(alert=alert, channel=each.channel, address=each.address, label=str(each))
            # Locked, so that one which is being removed is not left with a delivery.
            for each in Recipient.objects.select_for_update()
        )


@transaction.atomic
def send_ping(key: str, url: str) -> None:
    """Store a call to an outside monitor, once for each `key`."""
    fields = {"kind": Alert.PING, "subject": "Ping to an outside monitor"}
    alert, created = Alert.objects.get_or_create(key=f"ping:{key}", defaults=fields)
    if created:
        alert.deliveries.create(channel=Channel.PING, address=url, label=shown(Channel.PING, url))


@transaction.atomic
def add_recipient(address: str, by: User | None, note: str = "") -> Recipient:
    """`address` is an email address or a webhook's URL. Raises `InvalidInput`."""
    if "/" in address:
        channel, address = Channel.WEBHOOK, check_url(address)
    else:
        channel, address = Channel.EMAIL, check_email(address)
    recipient, created = Recipient.objects.get_or_create(
        address=address, defaults={"channel": channel, "note": note}
    )
    if not created:
        raise InvalidInput({"": f"{recipient} is a recipient already."})
    audit.record(by, recipient, audit.Action.CREATED, f"Gets alerts by {channel}.")
    return recipient


@transaction.atomic
def remove_recipient(pk: int, by: User | None) -> Recipient | None:
    """Whatever it has not been sent yet is dropped. Returns None if it was gone already."""
    if recipient := Recipient.objects.select_for_update().filter(pk=pk).first():
        audit.record(by, recipient, audit.Action.DELETED)
        Delivery.objects.filter(address=recipient.address, channel=recipient.channel).update(
            status=Delivery.Status.DROPPED, address="", cause="The recipient was removed."
        )
        recipient.delete()
    return recipient


def _one_line(text: str) -> str:
    """A line break in a subject would start another header."""
    return Truncator(single_line(text)).chars(200)[:200]
