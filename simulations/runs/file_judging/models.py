from django.db import models

from simulations.runs.models import Run


class Wave(models.Model):
    """It is stored as its run starts to wait. Only a run's latest wave can be without judgments."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="waves")
    number = models.PositiveIntegerField()  # from 1
    # Emptied once they are judged: the events hold the same.
    requests = models.JSONField()
    judgments = models.JSONField(null=True)
    # Set before a service is sent the first of this wave's rewards.
    rewards_begun = models.BooleanField(db_default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="one_wave_per_number")]

    def __str__(self) -> str:
        return f"Wave {self.number} of run {self.run_id}"
