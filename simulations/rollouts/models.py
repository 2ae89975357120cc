from functools import cached_property
from typing import TYPE_CHECKING

from django.db import models
from django.urls import reverse

from oo_admin.jobs.models import JobSubject
from oo_admin.model_spec import ModelSpec
from simulations.records.scenario import Scenario
from simulations.rollouts.records import Episode, EpisodeSettings

if TYPE_CHECKING:
    from simulations.rollouts.standings import Standings


class Evaluation(JobSubject):
    label = models.CharField(max_length=200, blank=True)
    frozen_settings = models.JSONField()
    frozen_model = models.JSONField()
    seeds = models.JSONField()
    seeds_per_step = models.PositiveIntegerField()
    engine_version = models.PositiveIntegerField()
    stored_standings = models.JSONField(null=True)

    # Copied from the settings and the summary, for lists to show, sort and search.
    model_label = models.TextField()
    scenario_name = models.CharField(max_length=100)
    n_seeds = models.PositiveIntegerField()
    n_rounds = models.PositiveIntegerField()
    complete_rate = models.FloatField(null=True)
    goal_rate = models.FloatField(null=True)
    # Per tip. Null unless every episode is complete, so that sorting by it cannot favour failure.
    mean_reward = models.FloatField(null=True)

    def __str__(self) -> str:
        return self.label or self.model_label

    def get_absolute_url(self) -> str:
        return reverse("rollouts:detail", args=[self.pk])

    @cached_property
    def settings(self) -> EpisodeSettings:
        return EpisodeSettings.model_validate(self.frozen_settings)

    @property
    def frozen_scenario(self) -> Scenario:
        return self.settings.scenario

    @property
    def unanswered(self) -> "models.QuerySet[StoredEpisode]":
        """The episodes for which the model wrote nothing, so that they say nothing about its plans."""
        return self.episodes.filter(record__completion=None)

    @property
    def model(self) -> ModelSpec:
        return ModelSpec.model_validate(self.frozen_model)

    @property
    def standings(self) -> "Standings | None":
        # Imported here, so that starting a process does not load the statistics.
        from simulations.rollouts.standings import Standings

        return Standings.model_validate(self.stored_standings) if self.stored_standings else None


class StoredEpisode(models.Model):
    evaluation = models.ForeignKey(Evaluation, on_delete=models.CASCADE, related_name="episodes")
    index = models.PositiveIntegerField()  # of its seed, among the evaluation's
    seed = models.PositiveBigIntegerField()
    record = models.JSONField()
    # `Episode`s without their text and steps: this one, and each built-in policy's by name.
    outline = models.JSONField()
    built_in = models.JSONField()

    class Meta:
        ordering = ["index"]
        constraints = [models.UniqueConstraint(fields=["evaluation", "seed"], name="one_episode_per_seed")]

    def __str__(self) -> str:
        return f"Seed {self.seed}"

    @property
    def episode(self) -> Episode:
        return Episode.model_validate(self.record)
