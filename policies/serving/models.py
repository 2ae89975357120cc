from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from policies.models import PolicyVersion


class UserState(models.Model):
    """What one policy has learned about one user. The first reward creates it."""

    policy = models.ForeignKey(PolicyVersion, models.PROTECT, related_name="user_states", db_index=False)
    user_id = models.CharField(max_length=255)
    # The policy's arrays as a .npz file. Empty until it has learned something.
    arrays = models.BinaryField(default=b"")
    pulls = models.PositiveBigIntegerField(default=0)
    cumulative_reward = models.FloatField(default=0)
    # True only if every reward was.
    simulated = models.BooleanField(default=False)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["policy", "user_id"], name="one_state_per_user")]
        indexes = [models.Index(fields=["simulated", "updated_at"], name="states_by_age")]

    def __str__(self) -> str:
        return f"{self.user_id} under {self.policy}"

    def get_absolute_url(self) -> str:
        return reverse("serving:user", args=[self.pk])

    @property
    def mean_reward(self) -> float | None:
        return self.cumulative_reward / self.pulls if self.pulls else None


class Decision(models.Model):
    """A served decision with its reward, once that comes; or, where `scored` is false, a reward alone."""

    policy = models.ForeignKey(PolicyVersion, models.PROTECT, related_name="decisions", db_index=False)
    user_id = models.CharField(max_length=255)
    created_at = models.DateTimeField(default=timezone.now)
    simulated = models.BooleanField(default=False)
    via_active = models.BooleanField(default=False)
    scored = models.BooleanField(default=True)

    hour = models.PositiveSmallIntegerField()
    weekday = models.PositiveSmallIntegerField(null=True)
    # Each has `id`, `is_overdue`, `task_age_days` and `priority`. A reward alone has only its own tip.
    candidates = models.JSONField()
    tip_id = models.CharField(max_length=255)
    score = models.FloatField(null=True)
    propensity = models.FloatField(null=True)

    reward = models.FloatField(null=True)
    action = models.CharField(max_length=10, blank=True)
    dwell_ms = models.PositiveIntegerField(null=True)
    rewarded_at = models.DateTimeField(null=True)
    # A digest of the reward's Idempotency-Key, its user and the policy that it was addressed to.
    reward_key = models.CharField(max_length=64, null=True)  # noqa: DJ001

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["reward_key"], condition=Q(reward_key__isnull=False), name="one_reward_per_key"
            ),
            models.CheckConstraint(
                condition=Q(scored=True) | Q(reward__isnull=False), name="a_decision_or_a_reward"
            ),
        ]
        indexes = [
            models.Index(fields=["user_id", "tip_id"], name="decisions_by_user"),
            models.Index(fields=["policy", "created_at"], name="decisions_by_policy"),
            models.Index(fields=["created_at"], condition=Q(simulated=True), name="simulated_decisions"),
        ]

    def __str__(self) -> str:
        return f"Decision {self.pk}" if self.scored else f"Reward {self.pk}, with no decision"

    def get_absolute_url(self) -> str:
        return reverse("serving:decision", args=[self.pk])
