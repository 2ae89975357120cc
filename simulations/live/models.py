from django.db import models
from django.urls import reverse

from policies.models import PolicyVersion


class DailySums(models.Model):
    """One policy's traffic on one day, in UTC. A reward belongs to the day of its tip."""

    simulated = models.BooleanField()
    via_active = models.BooleanField()
    day = models.DateField()
    policy = models.ForeignKey(PolicyVersion, models.PROTECT, related_name="+", db_index=False)

    tips = models.PositiveBigIntegerField(default=0)
    answered = models.PositiveBigIntegerField(default=0)
    reward_sum = models.FloatField(default=0)
    # A reward that is only a number is in none of these three.
    done = models.PositiveBigIntegerField(default=0)
    snoozed = models.PositiveBigIntegerField(default=0)
    dismissed = models.PositiveBigIntegerField(default=0)
    # Requests that this policy failed. Their tips count for the policy that answered instead.
    fallbacks = models.PositiveBigIntegerField(default=0)
    # They are in no other sum, since nobody knows how many such tips went unanswered.
    rewards_without_tip = models.PositiveBigIntegerField(default=0)
    last_reward_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        verbose_name_plural = "daily sums"
        constraints = [
            models.UniqueConstraint(
                fields=["simulated", "via_active", "day", "policy"], name="one_sum_per_day_and_policy"
            )
        ]

    def __str__(self) -> str:
        return f"{self.policy} on {self.day}"


class Backlog(models.Model):
    """It has one row while the sums lack more decisions than one turn of the scheduler can add."""

    def __str__(self) -> str:
        return "Decisions are waiting to be counted"


class SilenceAlert(models.Model):
    """It has one row while the alert for rewards that stop arriving is on."""

    minutes = models.PositiveIntegerField()
    turned_on_at = models.DateTimeField()
    # The start of a silence that was announced, until its end is announced too.
    silent_since = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return "Alert when rewards stop"

    def get_absolute_url(self) -> str:
        return reverse("live:overview")
