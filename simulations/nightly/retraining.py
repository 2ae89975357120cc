"""The policy that a night retrains on served decisions. The night does not wait for that job."""

from contextlib import suppress

from django.contrib.auth.models import User

from oo_admin.errors import InvalidInput
from oo_admin.jobs.models import UNFINISHED
from policies.models import PolicyVersion
from policies.selectors import active_version, free_name
from simulations.nightly.models import Night
from simulations.training.models import Training
from simulations.training.requests import TrainingRequest
from simulations.training.services import start_training

DAYS = 90


def start_retraining(night: Night, user: User | None, here: bool) -> None:
    """Unless the night has one. The caller saves the night."""
    if not night.schedule.retrained or night.training:
        return
    try:
        active = active_version()
        request = _request(night.schedule.retrained)
        _require_none_pending(night, active)
        night.training, night.not_retrained = start_training(request, user, here=here, rival=active), ""
    except InvalidInput as refusal:
        night.not_retrained = refusal.reasons


def newest_trained(name: str) -> PolicyVersion | None:
    """Of the family of the policy that has this name, if there is one. Raises `InvalidInput`."""
    with suppress(PolicyVersion.DoesNotExist):
        family = PolicyVersion.objects.filter(family=PolicyVersion.objects.get(name__iexact=name).family)
        # If all are archived, the newest still gives the terms and the options.
        trained = (each for each in family.order_by("archived", "-version") if each.spec.prior)
        if newest := next(trained, None):
            return newest
        raise InvalidInput({"retrained": f"{name} is not a trained policy. Name one that is, or a new one."})
    return None


def _request(name: str) -> TrainingRequest:
    if parent := newest_trained(name):
        return TrainingRequest(name=free_name(parent.name), parent=parent.name, served=True, days=DAYS)
    return TrainingRequest(name=name, served=True, days=DAYS)


def _require_none_pending(night: Night, active: PolicyVersion) -> None:
    """Otherwise every night would register the same finding again."""
    earlier = Training.objects.filter(night__schedule=night.schedule, rival=active)
    if earlier.filter(job__status__in=UNFINISHED).exists():
        raise InvalidInput({"": "An earlier night’s training is still under way."})
    for training in earlier.filter(version__archived=False).select_related("version"):
        assert training.version
        if not training.version.challenger_trials.exclude(status="running").exists():
            problem = f"{training.version} is worth a trial, and has not finished one. Try it, or archive it."
            raise InvalidInput({"": problem})
