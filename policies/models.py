from functools import cached_property

from django.conf import settings
from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse

from policies.algorithms.catalog import PolicySpec, is_built_in
from policies.names import MAX_LENGTH


class PolicyVersion(models.Model):
    """A policy under the name that runs and serving know it by. Only `archived` ever changes."""

    name = models.CharField(max_length=MAX_LENGTH, unique=True)
    # The name of the first version.
    family = models.CharField(max_length=MAX_LENGTH)
    version = models.PositiveIntegerField(default=1)
    parent = models.ForeignKey("self", null=True, on_delete=models.PROTECT, related_name="+")
    definition = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+"
    )
    archived = models.BooleanField(default=False)

    class Meta:
        verbose_name = "policy"
        verbose_name_plural = "policies"
        constraints = [
            models.UniqueConstraint(Lower("name"), name="policy_names_differ_by_more_than_case"),
            models.UniqueConstraint(fields=["family", "version"], name="one_policy_per_version_number"),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("policies:detail", args=[self.name])

    @cached_property
    def spec(self) -> PolicySpec:
        return PolicySpec.model_validate(self.definition)

    @property
    def is_built_in(self) -> bool:
        return is_built_in(self.spec)


class ActivePolicy(models.Model):
    """The one row that says which policy is active."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    version = models.OneToOneField(PolicyVersion, on_delete=models.PROTECT, related_name="activation")
    # The local policy that answers when a remote active one cannot.
    fallback = models.ForeignKey(PolicyVersion, null=True, on_delete=models.PROTECT, related_name="+")

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_active_policy")]

    def __str__(self) -> str:
        return str(self.version)
