from django.db.models import QuerySet

from policies.models import PolicyVersion
from simulations.training.models import Training


def listed_trainings() -> QuerySet[Training]:
    """Newest first, and without their reports."""
    trainings = Training.objects.select_related("job__created_by", "version").order_by("-job__created_at")
    return trainings.defer("stored_report", "stored_check", "version__definition")


def training_of(version: PolicyVersion) -> Training | None:
    """None for a version that took over another's prior, as for one that has none."""
    return listed_trainings().filter(version=version).first() if version.spec.prior else None
