from functools import cached_property

from django.conf import settings
from django.db import models
from django.urls import reverse

from oo_admin.jobs.models import JobSubject
from oo_admin.model_spec import ModelSpec
from policies.models import PolicyVersion
from simulations.records.scenario import Scenario
from simulations.tuning.cycle.config import CycleConfig
from simulations.tuning.cycle.records import CycleOutcome


class Standing(models.TextChoices):
    """What became of a finished cycle. Only a staged one ever changes."""

    STAGED = "staged"
    ADOPTED = "adopted"
    REJECTED = "rejected"
    WOULD_PASS = "would pass"
    NO_CHANGE = "no change"
    INVALID = "invalid"


class Tuning(JobSubject):
    """One cycle, and the decision on what it proposed."""

    version = models.ForeignKey(PolicyVersion, on_delete=models.PROTECT, related_name="tunings")
    # The highest number in the version's family when the cycle started.
    newest_at_start = models.PositiveIntegerField()
    frozen_config = models.JSONField()
    # Null for the statistical search.
    frozen_model = models.JSONField(null=True)
    stored_outcome = models.JSONField(null=True)
    standing = models.CharField(max_length=12, choices=Standing, blank=True, db_index=True)

    decided_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+"
    )
    decided_at = models.DateTimeField(null=True)
    reason = models.TextField(blank=True)
    adopted_as = models.OneToOneField(
        PolicyVersion, null=True, on_delete=models.PROTECT, related_name="tuned_by"
    )

    # Copied from the config and the outcome, for lists to show, sort and search.
    scenario_name = models.CharField(max_length=100)
    sentence = models.TextField(blank=True)
    gain = models.FloatField(null=True)
    gain_low = models.FloatField(null=True)
    gain_high = models.FloatField(null=True)

    class Meta:
        verbose_name = "tuning cycle"

    def __str__(self) -> str:
        return f"Tuning {self.version.name} on {self.scenario_name}"

    def get_absolute_url(self) -> str:
        return reverse("tuning:detail", args=[self.pk])

    @cached_property
    def config(self) -> CycleConfig:
        return CycleConfig.model_validate(self.frozen_config)

    @property
    def frozen_scenario(self) -> Scenario:
        return self.config.scenario

    @property
    def model(self) -> ModelSpec | None:
        return ModelSpec.model_validate(self.frozen_model) if self.frozen_model else None

    @property
    def outcome(self) -> CycleOutcome | None:
        return CycleOutcome.model_validate(self.stored_outcome) if self.stored_outcome else None


class Piece(models.Model):
    """Some training users' rollouts. They are deleted when the cycle finishes."""

    tuning = models.ForeignKey(Tuning, on_delete=models.CASCADE, related_name="pieces")
    index = models.PositiveIntegerField()
    rollouts = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tuning", "index"], name="one_piece_per_index")]

    def __str__(self) -> str:
        return f"Piece {self.index} of cycle {self.tuning_id}"
