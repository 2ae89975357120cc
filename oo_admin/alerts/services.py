"""Storing alerts and pings, and managing who is told. Nothing here touches the network."""

from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.text import Truncator

from oo_admin import audit
from oo_admin.alerts.addresses import check_email, check_url
from oo_admin.alerts.models import Alert, Channel, Delivery, Recipient, host_of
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
            Delivery(alert=alert, channel=each.channel, recipient=each, label=str(each))
            # Locked, so that one which is being removed is not left with a delivery.
            for each in Recipient.objects.select_for_update()
        )


@transaction.atomic
def send_ping(key: str, url: str) -> None:
    """Store a call to an outside monitor, once for each `key`."""
    fields = {"kind": Alert.PING, "subject": "Ping to an outside monitor"}
    alert, created = Alert.objects.get_or_create(key=f"ping:{key}", defaults=fields)
    if created:
        alert.deliveries.create(channel=Channel.PING, url=url, label=host_of(url))


@transaction.atomic
def add_recipient(address: str, by: User | None, note: str = "") -> Recipient:
    """`address` is an email address or a webhook's URL. Raises `InvalidInput`."""
    if "/" in address:
        url = check_url(address)
        recipient = Recipient(channel=Channel.WEBHOOK, address=host_of(url), url=url, note=note)
    else:
        recipient = Recipient(channel=Channel.EMAIL, address=check_email(address), note=note)
    _save_unless_doubled(recipient)
    audit.record(by, recipient, audit.Action.CREATED, f"Gets alerts by {recipient.channel}.")
    return recipient


@transaction.atomic
def change_url(webhook: Recipient, url: str, by: User | None) -> None:
    """What is waiting for it goes to the new URL at once. Raises `InvalidInput`."""
    webhook.url = check_url(url)
    webhook.address = host_of(webhook.url)
    _save_unless_doubled(webhook)
    _waiting_for(webhook).update(label=str(webhook), next_try_at=timezone.now(), not_before=None)
    audit.record(by, webhook, audit.Action.CHANGED, "Entered its URL again.")


@transaction.atomic
def remove_recipient(pk: int, by: User | None) -> Recipient | None:
    """Whatever it has not been sent yet is dropped. Returns None if it was gone already."""
    if recipient := Recipient.objects.select_for_update().filter(pk=pk).first():
        audit.record(by, recipient, audit.Action.DELETED)
        _waiting_for(recipient).update(status=Delivery.Status.DROPPED, cause="The recipient was removed.")
        recipient.delete()
    return recipient


def _waiting_for(recipient: Recipient) -> QuerySet[Delivery]:
    return recipient.delivery_set.filter(status=Delivery.Status.PENDING)


def _save_unless_doubled(recipient: Recipient) -> None:
    # No constraint can compare encrypted URLs, so those who save a recipient take turns on this row.
    ContentType.objects.select_for_update().get(pk=ContentType.objects.get_for_model(Recipient).pk)
    for other in Recipient.objects.exclude(pk=recipient.pk):
        if other.destination == recipient.destination:
            raise InvalidInput({"": f"{other} is a recipient already."})
    recipient.save()


def _one_line(text: str) -> str:
    """A line break in a subject would start another header."""
    return Truncator(single_line(text)).chars(200)[:200]
