"""Nobody is watching the tuning cycles and the training that a night starts, so their failures alert."""

from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from oo_admin.alerts.selectors import was_raised
from oo_admin.alerts.services import raise_alert
from oo_admin.jobs.models import Status
from simulations.training.models import Training
from simulations.training.selectors import listed_trainings
from simulations.tuning.models import Tuning
from simulations.tuning.selectors import listed_tunings


def announce_failures() -> None:
    """Each alerts once, so only recent ones are looked at. Too little data to train on is no failure."""
    recent = {"job__status": Status.FAILED, "job__finished_at__gt": timezone.now() - timedelta(days=1)}
    failed: list[Tuning | Training] = [
        *listed_tunings().filter(nights__isnull=False, **recent),
        *listed_trainings().filter(night__isnull=False, **recent).exclude(refusal=F("job__error")),
    ]
    for work in failed:
        key = f"{work._meta.model_name} {work.pk} failed {work.job.finished_at}"
        if not was_raised(key):
            body = f"{work.job.error}\nThe policy is unchanged. It is safe to retry."
            raise_alert(key, "failed", f"{work} failed", body, work.get_absolute_url())
