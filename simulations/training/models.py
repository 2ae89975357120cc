from functools import cached_property

from django.db import models
from django.urls import reverse

from policies.models import PolicyVersion
from policies.names import MAX_LENGTH
from simulations.logs.evaluation.records import OffPolicyResult
from simulations.logs.models import Refusable, StoredLog
from simulations.runs.models import Run
from simulations.training.fitting.report import Report
from simulations.training.requests import TrainingRequest


class Training(Refusable):
    """It outlives its run or its log."""

    name = models.CharField(max_length=MAX_LENGTH)
    stored_request = models.JSONField()
    # As it stands within a sentence.
    source = models.TextField()
    run = models.ForeignKey(Run, null=True, on_delete=models.SET_NULL, related_name="+")
    log = models.ForeignKey(StoredLog, null=True, on_delete=models.SET_NULL, related_name="+")
    parent = models.ForeignKey(PolicyVersion, null=True, on_delete=models.PROTECT, related_name="+")
    # With one, the result is registered only if it beats this policy on its logged decisions.
    rival = models.ForeignKey(PolicyVersion, null=True, on_delete=models.PROTECT, related_name="+")

    stored_report = models.JSONField(null=True)
    version = models.OneToOneField(
        PolicyVersion, null=True, on_delete=models.PROTECT, related_name="training"
    )
    # What became of the check against the rival, in words, and the estimate if one could be made.
    finding = models.TextField(blank=True)
    stored_check = models.JSONField(null=True)

    def __str__(self) -> str:
        return f"Training of {self.name}"

    def get_absolute_url(self) -> str:
        return reverse("training:detail", args=[self.pk])

    @cached_property
    def request(self) -> TrainingRequest:
        return TrainingRequest.model_validate(self.stored_request)

    @cached_property
    def report(self) -> Report | None:
        return Report.model_validate(self.stored_report) if self.stored_report else None

    @cached_property
    def rival_check(self) -> OffPolicyResult | None:
        return OffPolicyResult.model_validate(self.stored_check) if self.stored_check else None
