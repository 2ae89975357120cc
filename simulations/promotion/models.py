from functools import cached_property

from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.urls import reverse

from oo_admin.models import Requested
from policies.models import PolicyVersion
from policies.serving.models import Trial
from simulations.promotion.evidence import Evidence


class Promotion(Requested):
    """A change of the active policy. One that `undoes` another is a rollback, and has no evidence."""

    previous = models.ForeignKey(PolicyVersion, on_delete=models.PROTECT, related_name="+")
    policy = models.ForeignKey(PolicyVersion, on_delete=models.PROTECT, related_name="+")
    # A name and not a link, so that it outlasts the account.
    decided_by = models.CharField(max_length=150)
    decided_at = models.DateTimeField(db_default=Now())
    reason = models.TextField(blank=True)
    frozen_evidence = models.JSONField(null=True)
    undoes = models.OneToOneField("self", null=True, on_delete=models.PROTECT, related_name="rollback")
    # The local policy that answers when a remote `policy` cannot.
    fallback = models.ForeignKey(PolicyVersion, null=True, on_delete=models.PROTECT, related_name="+")
    # The trial that was running, whether or not the promotion rests on it.
    ended_trial = models.ForeignKey(Trial, null=True, on_delete=models.SET_NULL, related_name="+")

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(undoes__isnull=True) ^ Q(frozen_evidence__isnull=True),
                name="evidence_unless_rollback",
            )
        ]

    def __str__(self) -> str:
        if self.undoes_id:
            return f"Roll back from {self.previous.name} to {self.policy.name}"
        return f"Promote {self.policy.name} over {self.previous.name}"

    def get_absolute_url(self) -> str:
        return reverse("promotion:detail", args=[self.pk])

    @cached_property
    def evidence(self) -> Evidence | None:
        return Evidence.model_validate(self.frozen_evidence) if self.frozen_evidence else None
