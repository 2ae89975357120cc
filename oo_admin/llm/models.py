from django.db import models
from django.db.models.functions import Now

from oo_admin.jobs.models import Job


class CachedAnswer(models.Model):
    # A hash of the model and the question.
    key = models.CharField(max_length=64, primary_key=True)
    # The label of the model that gave it.
    model = models.TextField()
    text = models.TextField()
    created_at = models.DateTimeField(db_default=Now())

    def __str__(self) -> str:
        return f"Answer of {self.model}"


class Usage(models.Model):
    """What a job has asked of a model, over all its workers and attempts."""

    job = models.OneToOneField(Job, primary_key=True, on_delete=models.CASCADE, related_name="+")
    model = models.TextField()
    # Retries are among the calls.
    calls = models.PositiveIntegerField(default=0)
    retries = models.PositiveIntegerField(default=0)
    cache_hits = models.PositiveBigIntegerField(default=0)
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)

    # What the job has found out about the model, which must outlast a worker's turn.
    failures_in_a_row = models.PositiveIntegerField(db_default=0)
    # The raised limit under which an answer was whole; 0 if none was needed.
    token_limit = models.PositiveIntegerField(db_default=0)
    # The fields of a request that the server does not take, with spaces between them.
    refused_fields = models.TextField(blank=True, db_default="")

    def __str__(self) -> str:
        return f"Usage of job {self.pk}"


class FailureCount(models.Model):
    """How often a job's questions ended in one kind of failure, with the first as an example."""

    usage = models.ForeignKey(Usage, on_delete=models.CASCADE, related_name="failure_counts")
    kind = models.CharField(max_length=20)
    count = models.PositiveIntegerField(default=0)
    message = models.TextField()
    text = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["usage", "kind"], name="one_count_per_kind")]

    def __str__(self) -> str:
        return f"{self.count} {self.kind}"
