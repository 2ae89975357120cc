from urllib.parse import urlsplit

from django.db import models
from django.utils import timezone

from oo_admin.encryption.columns import SecretField
from oo_admin.encryption.keys import Unreadable, cannot_decrypt


class Channel(models.TextChoices):
    EMAIL = "email"
    WEBHOOK = "webhook"
    PING = "ping"


def host_of(url: str) -> str:
    """Whoever has a URL can post to it, so only its host is ever shown."""
    return "an unknown host" if isinstance(url, Unreadable) else urlsplit(url).hostname or ""


class Recipient(models.Model):
    channel = models.CharField(max_length=10, choices=Channel)
    # An email address, or the host of a webhook's `url`.
    address = models.CharField(max_length=2000)
    url = SecretField(blank=True)
    note = models.CharField(max_length=100, blank=True)

    class Meta:
        ordering = ["channel", "pk"]

    def __str__(self) -> str:
        return self.address + (f" ({self.note})" if self.note else "")

    @property
    def destination(self) -> str:
        return self.url or self.address

    @property
    def key_problem(self) -> str:
        return cannot_decrypt("Its URL") if isinstance(self.url, Unreadable) else ""


class Alert(models.Model):
    # The kind of the row that carries a ping. People see one only when it was not delivered.
    PING = "ping"

    key = models.TextField(unique=True)
    kind = models.CharField(max_length=40)
    subject = models.CharField(max_length=200)
    body = models.TextField(blank=True)
    path = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.subject


class Delivery(models.Model):
    """One alert on its way to one address."""

    class Status(models.TextChoices):
        PENDING = "pending"
        SENT = "sent"
        DROPPED = "dropped"

    alert = models.ForeignKey(Alert, models.CASCADE, related_name="deliveries")
    channel = models.CharField(max_length=10, choices=Channel)
    # A ping has no recipient, but a URL, which is emptied once it is no longer needed.
    recipient = models.ForeignKey(Recipient, models.SET_NULL, null=True)
    url = SecretField(blank=True)
    label = models.TextField()
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING, db_index=True)
    attempts = models.PositiveIntegerField(default=0)
    cause = models.TextField(blank=True)
    next_try_at = models.DateTimeField(default=timezone.now)
    # What the receiver asked for with `Retry-After`. Nothing brings an attempt forward past it.
    not_before = models.DateTimeField(null=True)
    # Until then, one process is sending it.
    claimed_until = models.DateTimeField(null=True)
    sent_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]
        verbose_name_plural = "deliveries"

    def __str__(self) -> str:
        return f"“{self.alert}” to {self.label}"

    @property
    def destination(self) -> str:
        return self.recipient.destination if self.recipient else self.url
