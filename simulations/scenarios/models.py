from functools import cached_property

from django.conf import settings
from django.db import models
from django.urls import reverse

from simulations.records.scenario import Scenario
from simulations.scenarios.shipped import EXAMPLES


class StoredScenario(models.Model):
    """One of the team's own scenarios. Runs copy it, and never refer to it."""

    definition = models.JSONField()
    # Counts the saves. A change names the version that it started from.
    version = models.PositiveIntegerField(default=1)
    changed_at = models.DateTimeField()
    changed_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+"
    )
    # When it gave up each name that it has had, in ISO 8601.
    former_names = models.JSONField(default=dict)

    # Copied from the definition, for lists to show, sort and search.
    name = models.CharField(max_length=100, unique=True)
    description = models.TextField(blank=True)

    class Meta:
        verbose_name = "scenario"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("scenarios:detail", args=[self.pk])

    @property
    def replaces_an_example(self) -> bool:
        return self.name in EXAMPLES

    @cached_property
    def scenario(self) -> Scenario:
        return Scenario.model_validate(self.definition)
