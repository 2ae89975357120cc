from functools import cached_property
from typing import Any

from django.db import models
from django.urls import reverse

from oo_admin.jobs.models import JobSubject
from simulations.records.config import JUDGED, RunConfig, audience, with_audience
from simulations.records.result import Outcome, Result
from simulations.records.scenario import Scenario
from simulations.runs.caveats import caveats_of


class InShards:
    """For a model whose users are cut into shards."""

    n_users: Any
    users_per_shard: Any

    def shard_users(self, index: int) -> range:
        return range(self.n_users)[index * self.users_per_shard : (index + 1) * self.users_per_shard]


class Run(InShards, JobSubject):
    name = models.CharField(max_length=200, blank=True)
    frozen_config = models.JSONField()
    users_per_shard = models.PositiveIntegerField()
    pinned = models.BooleanField(default=False, db_default=False)
    notes = models.TextField(blank=True, default="", db_default="")
    # Sorted, in lower case, with a space between.
    tags = models.TextField(blank=True, default="", db_default="")
    # Set before the first batch is deleted, and never cleared.
    events_pruned_at = models.DateTimeField(null=True)
    # Set after the last batch is deleted.
    events_cleared = models.BooleanField(default=False, db_default=False)

    # Copied from the config and the verdict, for lists to show, sort and search.
    policy_names = models.TextField()
    scenario_name = models.CharField(max_length=100)
    n_users = models.PositiveIntegerField()
    n_rounds = models.PositiveIntegerField()
    history_rounds = models.PositiveIntegerField(default=0, db_default=0)
    judge_mode = models.CharField(max_length=10, default="rule", db_default="rule")
    may_have_caveats = models.BooleanField(default=False, db_default=False)
    outcome = models.CharField(
        max_length=12, blank=True, choices=[(outcome.value, outcome.title()) for outcome in Outcome]
    )
    sentence = models.TextField(blank=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["events_pruned_at"], condition=models.Q(events_cleared=False), name="runs_with_events"
            )
        ]

    def __str__(self) -> str:
        if self.name:
            return self.name
        baseline, *challengers = self.policy_names.split()
        if len(challengers) > 2:
            return f"{len(challengers)} policies against {baseline}"
        return f"{' and '.join(challengers)} against {baseline}" if challengers else f"{baseline} alone"

    def get_absolute_url(self) -> str:
        return reverse("runs:detail", args=[self.pk])

    @property
    def judged(self) -> str:
        """What sets the run apart from a rule-judged one, if anything."""
        return "" if self.judge_mode == "rule" else JUDGED[self.judge_mode]

    @property
    def audience(self) -> str:
        return audience(self.history_rounds, self.n_rounds)

    @property
    def full_sentence(self) -> str:
        """The verdict as `result_of` gives it. Empty until there is one."""
        is_about_users = self.sentence and self.outcome != Outcome.INVALID
        return with_audience(self.sentence, self.audience) if is_about_users else self.sentence

    @cached_property
    def caveats(self) -> tuple[str, ...]:
        """Those of the verdict, without reading the result."""
        return caveats_of(self.config) if self.sentence and self.may_have_caveats else ()

    @cached_property
    def config(self) -> RunConfig:
        return RunConfig.model_validate(self.frozen_config)

    @property
    def frozen_scenario(self) -> Scenario:
        return self.config.scenario


class Shard(models.Model):
    """A finished shard's sums."""

    # Null once the run is deleted, until `retention` clears the shard away.
    run = models.ForeignKey(Run, null=True, on_delete=models.SET_NULL, related_name="shards")
    index = models.PositiveIntegerField()
    tally = models.BinaryField()
    user_totals = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "index"], name="one_shard_per_index")]

    def __str__(self) -> str:
        return f"Shard {self.index} of run {self.run_id}"


class EventBatch(models.Model):
    """A finished shard's events and candidates."""

    shard = models.OneToOneField(Shard, primary_key=True, on_delete=models.CASCADE, related_name="batch")
    parquet = models.BinaryField()

    def __str__(self) -> str:
        return f"Events of shard {self.pk}"


class ServiceCalls(models.Model):
    """How a shard's calls to services went, also where they failed the run. The last step has the total."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="service_calls")
    step = models.PositiveIntegerField()
    logs = models.JSONField()  # a `CallLog` by policy

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "step"], name="one_call_log_per_step")]

    def __str__(self) -> str:
        return f"Calls of step {self.step} of run {self.run_id}"


class StoredResult(models.Model):
    run = models.OneToOneField(Run, primary_key=True, on_delete=models.CASCADE, related_name="stored_result")
    summary = models.JSONField()
    tally = models.BinaryField()

    def __str__(self) -> str:
        return f"Result of run {self.pk}"

    @cached_property
    def result(self) -> Result:
        return Result.model_validate(self.summary)
