import uuid
from functools import cached_property

from django.conf import settings as django_settings
from django.db import models
from django.db.models.functions import Now
from django.urls import reverse

from oo_admin.jobs.models import Job, JobSubject
from oo_admin.models import Requested
from simulations.experiments.core.data import RoundData
from simulations.experiments.core.plan import Plan
from simulations.experiments.core.settings import Settings
from simulations.experiments.core.state import ExperimentState
from simulations.experiments.model.calibration import Calibration as CoverageMap
from simulations.experiments.records import CalibrationConfig, FrozenSettings, RoundRecord
from simulations.experiments.sources.simulated_config import SimulatedConfig


class Calibration(JobSubject):
    name = models.CharField(max_length=200)
    frozen_config = models.JSONField()
    stored_map = models.JSONField(null=True)

    # Copied from the config, for lists to show, sort and search.
    metric = models.TextField()
    n_treatments = models.PositiveIntegerField()

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("experiments:calibration", args=[self.pk])

    @cached_property
    def config(self) -> CalibrationConfig:
        return CalibrationConfig.model_validate(self.frozen_config)

    @property
    def map(self) -> CoverageMap | None:
        return CoverageMap.model_validate(self.stored_map) if self.stored_map else None


class CalibrationPiece(models.Model):
    """One simulated experiment's `Coverage`."""

    calibration = models.ForeignKey(Calibration, on_delete=models.CASCADE, related_name="pieces")
    index = models.PositiveIntegerField()
    coverage = models.JSONField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["calibration", "index"], name="one_calibration_piece_per_index")
        ]

    def __str__(self) -> str:
        return f"Piece {self.index} of calibration {self.calibration_id}"


class Source(models.TextChoices):
    SIMULATED = "simulated"
    REAL = "real"


class Experiment(Requested):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=200)
    source = models.CharField(max_length=12, choices=Source)
    frozen_settings = models.JSONField()
    frozen_simulation = models.JSONField(null=True)
    # Only a link: the settings hold a copy of the map.
    calibration = models.ForeignKey(
        Calibration, null=True, on_delete=models.SET_NULL, related_name="experiments"
    )
    created_by = models.ForeignKey(
        django_settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+"
    )
    created_at = models.DateTimeField(db_default=Now(), db_index=True)
    # Weights that replace the planned ones, until the next round is stored.
    next_cells = models.JSONField(null=True)

    # The latest job. Starting another deletes it, so that no stale one can be retried beside the new one.
    job = models.OneToOneField(Job, null=True, on_delete=models.SET_NULL)
    job_first_round = models.PositiveIntegerField(default=0)
    job_most_rounds = models.PositiveIntegerField(default=1)  # 0 for a job that fits stored rounds again

    # Copied from the settings and the latest round, for lists to show, sort and search.
    treatment_names = models.TextField()
    n_rounds = models.PositiveIntegerField(default=0)
    n_visitors = models.PositiveIntegerField(default=0)
    n_candidates = models.PositiveIntegerField(default=0)
    confidence = models.CharField(max_length=12, blank=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(source=Source.SIMULATED, frozen_simulation__isnull=False)
                | models.Q(source=Source.REAL, frozen_simulation__isnull=True),
                name="simulation_goes_with_its_source",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("experiments:detail", args=[self.pk])

    @cached_property
    def settings(self) -> Settings:
        return FrozenSettings.model_validate(self.frozen_settings).settings

    @cached_property
    def simulation(self) -> SimulatedConfig | None:
        return SimulatedConfig.model_validate(self.frozen_simulation) if self.frozen_simulation else None

    @property
    def is_busy(self) -> bool:
        return self.job is not None and self.job.is_unfinished

    def state(self) -> ExperimentState:
        """As of when this row was read, even if a round has been stored since."""
        stored = self._known_rounds().values_list("record", flat=True)
        records = [RoundRecord.model_validate(each) for each in stored]
        state = ExperimentState.start(self.settings)
        if records:
            history = tuple(record.report for record in records)
            state = ExperimentState(settings=self.settings, history=history, plan=records[-1].next_plan)
        if not self.next_cells:
            return state
        # Stored weights are not questioned, so that an experiment with unusable ones still opens.
        return state.model_copy(update={"plan": state.plan.with_cells(self.next_cells)})

    def plan_of(self, number: int) -> Plan | None:
        """Of a past round, of the next one, or after the schedule's end the final allocation."""
        state = self.state()
        plans = [*(report.plan for report in state.history), state.plan]
        return plans[number - 1] if 1 <= number <= len(plans) else None

    def data_so_far(self) -> list[RoundData]:
        return [RoundData.from_bytes(each) for each in self._known_rounds().values_list("data", flat=True)]

    def _known_rounds(self) -> "models.QuerySet[Round]":
        return self.rounds.filter(index__lt=self.n_rounds).order_by("index")


class Round(models.Model):
    """A round is this one row, so it is stored whole or not at all."""

    experiment = models.ForeignKey(Experiment, on_delete=models.CASCADE, related_name="rounds")
    index = models.PositiveIntegerField()
    data = models.BinaryField()
    record = models.JSONField()
    file_name = models.TextField(blank=True)
    stored_at = models.DateTimeField(db_default=Now())

    class Meta:
        constraints = [models.UniqueConstraint(fields=["experiment", "index"], name="one_round_per_index")]

    def __str__(self) -> str:
        return f"Round {self.index + 1} of experiment {self.experiment_id}"


class PendingResults(models.Model):
    """A confirmed file's `RoundData`. It joins the history only together with its fit."""

    # Not one-to-one, which would make this row the job's subject in place of the experiment.
    job = models.ForeignKey(Job, on_delete=models.CASCADE, related_name="+")
    data = models.BinaryField()
    file_name = models.TextField()
    warnings = models.JSONField()

    class Meta:
        verbose_name_plural = "pending results"

    def __str__(self) -> str:
        return self.file_name
