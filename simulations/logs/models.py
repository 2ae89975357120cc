from functools import cached_property
from typing import TYPE_CHECKING

from django.db import models
from django.urls import reverse

from oo_admin.jobs.models import JobSubject
from oo_admin.uploads.models import Upload
from simulations.logs.evaluation.records import ESTIMATORS, OffPolicyResult, Target
from simulations.logs.fitting.records import FitCheck
from simulations.logs.importer.mapping import ColumnMapping
from simulations.logs.records import Contents, FromFile, FromServing
from simulations.scenarios.models import StoredScenario

if TYPE_CHECKING:
    from simulations.logs.importer.log import Log


class Source(models.TextChoices):
    FILE = "file"
    SERVING = "serving", "Serving log"


class Refusable(JobSubject):
    """Work that can be turned down for what it is given. Retrying it unchanged would not help."""

    refusal = models.TextField(blank=True)

    class Meta:
        abstract = True

    @property
    def is_refused(self) -> bool:
        return bool(self.refusal) and self.refusal == self.job.error


class StoredLog(Refusable):
    name = models.CharField(max_length=200)
    source = models.CharField(max_length=12, choices=Source)
    stored_origin = models.JSONField()
    # Kept until the import succeeds, so that a refused file can be read again with other columns.
    upload = models.ForeignKey(Upload, null=True, on_delete=models.SET_NULL, related_name="+")
    # Stored in one transaction with the pieces.
    stored_contents = models.JSONField(null=True)

    # Copied from the contents, for lists to show and sort.
    n_decisions = models.PositiveIntegerField(null=True)
    n_users = models.PositiveIntegerField(null=True)

    class Meta:
        verbose_name = "log"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("logs:detail", args=[self.pk])

    @cached_property
    def origin(self) -> FromFile | FromServing:
        return (FromFile if self.source == Source.FILE else FromServing).model_validate(self.stored_origin)

    @property
    def contents(self) -> Contents | None:
        return Contents.model_validate(self.stored_contents) if self.stored_contents else None

    @property
    def mapping(self) -> ColumnMapping | None:
        return self.origin.mapping if isinstance(self.origin, FromFile) else None

    @property
    def can_be_corrected(self) -> bool:
        return bool(self.upload_id and self.job.can_retry and self.mapping)

    def load(self) -> "Log":
        from simulations.logs.importer.stored import from_pieces

        return from_pieces(self.pieces.order_by("index").values_list("data", flat=True))


class LogPiece(models.Model):
    log = models.ForeignKey(StoredLog, on_delete=models.CASCADE, related_name="pieces", db_index=False)
    index = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["log", "index"], name="one_log_piece_per_index")]

    def __str__(self) -> str:
        return f"Piece {self.index} of log {self.log_id}"


class LogEvaluation(Refusable):
    log = models.ForeignKey(StoredLog, on_delete=models.CASCADE, related_name="evaluations")
    name = models.TextField()
    frozen_target = models.JSONField()
    stored_result = models.JSONField(null=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("logs:evaluation", args=[self.pk])

    @cached_property
    def target(self) -> Target:
        return Target.model_validate(self.frozen_target)

    @cached_property
    def result(self) -> OffPolicyResult | None:
        if not self.stored_result:
            return None
        # PostgreSQL does not keep the order of a JSON object's keys.
        stored = self.stored_result["estimates"]
        estimates = {key: stored[key] for key in ESTIMATORS if key in stored}
        return OffPolicyResult.model_validate(self.stored_result | {"estimates": estimates})


class ScenarioFit(Refusable):
    """It outlives both its log and its scenario, since runs on the scenario link to its check."""

    log = models.ForeignKey(StoredLog, null=True, on_delete=models.SET_NULL, related_name="fits")
    log_name = models.CharField(max_length=200)
    scenario = models.OneToOneField(StoredScenario, null=True, on_delete=models.SET_NULL, related_name="+")
    scenario_name = models.CharField(max_length=100)
    stored_check = models.JSONField(null=True)
    # Of the scenario as it was fitted, which is what the check is about.
    fingerprint = models.CharField(max_length=64, blank=True, db_index=True)

    def __str__(self) -> str:
        return f"Fit of {self.scenario_name}"

    def get_absolute_url(self) -> str:
        return reverse("logs:fit", args=[self.pk])

    @cached_property
    def held_out_check(self) -> FitCheck | None:
        return FitCheck.model_validate(self.stored_check) if self.stored_check else None
