from datetime import datetime
from functools import cached_property
from zoneinfo import ZoneInfo

from django.db import models
from django.urls import reverse

from oo_admin.encryption.columns import SecretField
from oo_admin.figures import MISSING
from oo_admin.models import Requested
from simulations.runs.models import Run
from simulations.training.models import Training
from simulations.tuning.models import Tuning


class Schedule(models.Model):
    name = models.CharField(max_length=100, unique=True)
    cron = models.CharField(max_length=200, default="0 2 * * *")
    time_zone = models.CharField(max_length=64, default="UTC")
    scenario = models.CharField(max_length=100, default="default")
    n_users = models.PositiveIntegerField(default=2_000)
    n_rounds = models.PositiveIntegerField(default=100)
    history_rounds = models.PositiveIntegerField(default=0, db_default=0)
    tasks_per_round = models.PositiveIntegerField(default=8)
    min_effect = models.FloatField(default=0.01)
    # Policies' names. Empty means every local policy.
    challengers = models.JSONField(default=list, blank=True)
    # Families of policies, of which each night tunes the newest version.
    tuned = models.JSONField(default=list, blank=True)
    # A policy's name. Each night retrains the newest of its family, which the first good result starts.
    retrained = models.CharField(max_length=60, blank=True, default="", db_default="")
    nights_to_recommend = models.PositiveSmallIntegerField(default=5)
    ping_url = SecretField(blank=True)
    paused = models.BooleanField(default=False)
    # The first slot that the scheduler has not dealt with. Null while paused, or until it first looks.
    next_slot = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("nightly:detail", args=[self.pk])

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    def time_of(self, moment: datetime | None) -> str:
        """In its own zone, which is named."""
        return f"{moment.astimezone(self.zone):%Y-%m-%d %H:%M %Z}" if moment else MISSING


class NightStatus(models.TextChoices):
    RUNNING = "running"
    OK = "ok", "OK"
    CHANGED = "changed"
    FAILED = "failed"
    MISSED = "missed"


class Night(Requested):
    """It outlasts its runs: `findings` holds all that the history needs."""

    schedule = models.ForeignKey(Schedule, on_delete=models.CASCADE, related_name="nights")
    slot = models.DateTimeField()
    # Started with "Run now". Its slot is the moment of the click.
    manual = models.BooleanField(default=False)
    status = models.CharField(max_length=12, choices=NightStatus, default=NightStatus.RUNNING)
    # Why it failed or was missed.
    cause = models.TextField(blank=True)
    run = models.OneToOneField(Run, null=True, on_delete=models.SET_NULL, related_name="night")
    # The small run on a fixed seed.
    canary = models.OneToOneField(Run, null=True, on_delete=models.SET_NULL, related_name="canary_of")
    tunings = models.ManyToManyField(Tuning, related_name="nights")
    training = models.OneToOneField(Training, null=True, on_delete=models.SET_NULL, related_name="night")
    # Why it has none, though its schedule asks for one.
    not_retrained = models.TextField(blank=True, default="", db_default="")
    findings = models.JSONField(null=True)
    # Goes up each time the night is opened again, after which it is closed anew.
    attempt = models.PositiveIntegerField(default=1)
    closed_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["schedule", "slot"], name="one_night_per_slot")]
        indexes = [
            models.Index(fields=["status"], name="nights_by_status"),
            models.Index(fields=["schedule", "closed_at"], name="nights_by_closing"),
        ]

    def __str__(self) -> str:
        return f"{self.schedule}, {self.time}"

    def get_absolute_url(self) -> str:
        return reverse("nightly:night", args=[self.pk])

    @property
    def local_slot(self) -> datetime:
        return self.slot.astimezone(self.schedule.zone)

    @property
    def time(self) -> str:
        return self.schedule.time_of(self.slot)

    @property
    def closing_time(self) -> str:
        return self.schedule.time_of(self.closed_at)

    @cached_property
    def had_no_challenger(self) -> bool:
        """Of a night that was measured. A query that defers `findings` annotates this instead."""
        return len((self.findings or {}).get("readings", ())) < 2

    @property
    def can_retry(self) -> bool:
        return self.status in (NightStatus.FAILED, NightStatus.MISSED)

    @property
    def runs(self) -> list[Run]:
        return [run for run in (self.run, self.canary) if run]
