from urllib.parse import urlsplit

from django.db import models
from django.utils import timezone


class Channel(models.TextChoices):
    EMAIL = "email"
    WEBHOOK = "webhook"
    PING = "ping"


def shown(channel: str, address: str) -> str:
    """Whoever has a URL can post to it, so only its host is ever shown."""
    return address if channel == Channel.EMAIL else urlsplit(address).hostname or ""


class Recipient(models.Model):
    channel = models.CharField(max_length=10, choices=Channel)
    address = models.CharField(max_length=2000)
    note = models.CharField(max_length=100, blank=True)

    class Meta:
        ordering = ["channel", "pk"]
        constraints = [models.UniqueConstraint(fields=["address"], name="one_recipient_per_address")]

    def __str__(self) -> str:
        return shown(self.channel, self.address) + (f" ({self.note})" if self.note else "")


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
    # Emptied once it is no longer needed, since it may be a secret.
    address = models.CharField(max_length=2000, blank=True)
    label = models.TextField()
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING, db_index=True)
    attempts = models.PositiveIntegerField(default=0)
    cause = models.TextField(blank=True)
    next_try_at = models.DateTimeField(default=timezone.now)
    # Until then, one process is sending it.
    claimed_until = models.DateTimeField(null=True)
    sent_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]
        verbose_name_plural = "deliveries"

    def __str__(self) -> str:
        return f"“{self.alert}” to {self.label}"
