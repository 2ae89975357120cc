from django.db import models

from simulations.runs.models import EventBatch, Shard


class ShardReasons(models.Model):
    """Why a model judged a shard's decisions as it did. It goes when the shard's events go."""

    batch = models.OneToOneField(EventBatch, primary_key=True, on_delete=models.CASCADE)
    reasons = models.JSONField()  # by `reason_key`

    def __str__(self) -> str:
        return f"Reasons of shard {self.pk}"


class ShardAgreement(models.Model):
    shard = models.OneToOneField(Shard, primary_key=True, on_delete=models.CASCADE)
    sums = models.BinaryField()  # an `Agreement`

    def __str__(self) -> str:
        return f"Agreement of shard {self.pk}"
