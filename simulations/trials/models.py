"""What is counted of a trial. The trial itself is in `policies.serving`, which routes by it."""

from django.db import models

from policies.serving.models import Trial
from simulations.trials.records import Sums, TrialResult


class Tally(models.Model):
    """A trial's sums."""

    trial = models.OneToOneField(Trial, models.CASCADE, primary_key=True, related_name="tally")
    stored_sums = models.JSONField()
    # Goes up with every change to the sums or to the rows behind them, so that two counts cannot overlap.
    revision = models.PositiveBigIntegerField(default=0)
    result_at_end = models.JSONField(null=True)

    def __str__(self) -> str:
        return f"Sums of trial {self.pk}"

    @property
    def sums(self) -> Sums:
        return Sums.model_validate(self.stored_sums)

    @property
    def at_end(self) -> TrialResult | None:
        return TrialResult.model_validate(self.result_at_end) if self.result_at_end else None


class Participant(models.Model):
    """One user's counted tips in one trial."""

    trial = models.ForeignKey(Trial, models.CASCADE, related_name="+", db_index=False)
    user_id = models.CharField(max_length=255)
    lot = models.FloatField()
    # Both as they were at the user's first tip.
    cohort = models.PositiveSmallIntegerField()
    in_challenger_arm = models.BooleanField()
    tips = models.PositiveBigIntegerField(default=0)
    answered = models.PositiveBigIntegerField(default=0)
    reward = models.FloatField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trial", "user_id"], name="once_in_a_trial")]

    def __str__(self) -> str:
        return f"{self.user_id} in trial {self.trial_id}"

    def has_moved(self, share: float) -> bool:
        return not self.in_challenger_arm and self.lot < share


class WaitingTip(models.Model):
    """A tip that was served and does not count yet. It is a copy, since the log may drop the decision."""

    decision_id = models.BigIntegerField(primary_key=True)
    trial = models.ForeignKey(Trial, models.CASCADE, related_name="+", db_index=False)
    user_id = models.CharField(max_length=255)
    in_challenger_arm = models.BooleanField()
    served_at = models.DateTimeField()
    reward = models.FloatField(null=True)
    dismissed = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(fields=["trial", "decision_id"], name="waiting_in_order")]

    def __str__(self) -> str:
        return f"Decision {self.pk}, waiting"


class Look(models.Model):
    """A point of the chart of the difference over time."""

    trial = models.ForeignKey(Trial, models.CASCADE, related_name="looks")
    at = models.DateTimeField()
    tips = models.PositiveBigIntegerField()
    difference = models.FloatField()
    low = models.FloatField()
    high = models.FloatField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Trial {self.trial_id} after {self.tips} tips"
