from functools import cached_property

from django.db import models
from django.urls import reverse

from oo_admin.jobs.models import JobSubject
from simulations.records.scenario import Scenario
from simulations.runs.models import InShards, Run
from simulations.sweeps.records import SweepConfig, SweepResult


class Sweep(InShards, JobSubject):
    name = models.CharField(max_length=200)
    frozen_config = models.JSONField()
    users_per_shard = models.PositiveIntegerField()
    summary = models.JSONField(null=True)
    confirmation = models.OneToOneField(Run, null=True, on_delete=models.SET_NULL, related_name="confirms")

    # Copied from the config and the result, for lists to show, sort and search.
    policy_name = models.TextField()
    scenario_name = models.CharField(max_length=100)
    n_settings = models.PositiveIntegerField()
    n_users = models.PositiveIntegerField()
    n_rounds = models.PositiveIntegerField()
    best_setting = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("sweeps:detail", args=[self.pk])

    @cached_property
    def config(self) -> SweepConfig:
        return SweepConfig.model_validate(self.frozen_config)

    @property
    def frozen_scenario(self) -> Scenario:
        return self.config.run.scenario

    @property
    def result(self) -> SweepResult | None:
        return SweepResult.model_validate(self.summary) if self.summary else None


class SweepShard(models.Model):
    """A finished shard's `Sums`."""

    sweep = models.ForeignKey(Sweep, on_delete=models.CASCADE, related_name="shards")
    index = models.PositiveIntegerField()
    sums = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sweep", "index"], name="one_sweep_shard_per_index")]

    def __str__(self) -> str:
        return f"Shard {self.index} of sweep {self.sweep_id}"
