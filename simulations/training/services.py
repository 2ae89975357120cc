"""Starting a training, and registering what it made."""

from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from oo_admin.errors import InvalidInput
from oo_admin.jobs.deletion import delete_work
from oo_admin.jobs.idempotency import started_with
from oo_admin.jobs.services import start_job
from policies import services as registry
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.trained import Trained
from policies.algorithms.validation import checked_parameters
from policies.models import PolicyVersion
from policies.names import name_problem
from policies.selectors import free_name, name_taken, version_named
from simulations.logs.models import StoredLog
from simulations.runs.models import Run
from simulations.training.fitting.inputs import Inputs
from simulations.training.models import Training
from simulations.training.requests import TrainingRequest
from simulations.training.sources.run import RunSource
from simulations.training.sources.served import require_served


@transaction.atomic
def start_training(
    request: TrainingRequest,
    user: User | None = None,
    *,
    key: str = "",
    here: bool = False,
    rival: PolicyVersion | None = None,
) -> Training:
    """All that can be refused without reading the data is. Raises `InvalidInput`."""
    # Looked up first, since the name is taken once that training is done.
    if earlier := started_with(Training, user, key):
        return earlier
    if problem := name_problem(request.name) or name_taken(request.name):
        raise InvalidInput({"name": problem})
    parent = _parent(request.parent) if request.parent else None
    if parent:
        inherited = {
            "terms": request.terms or parent.spec.feature_names,
            "parameters": parent.spec.parameters | request.parameters,
        }
        request = request.model_copy(update=inherited)
    checked_parameters(Trained, request.parameters)
    training = Training(
        name=request.name, stored_request=request.model_dump(mode="json"), parent=parent, rival=rival
    )
    _set_source(training, request)
    return start_job(training, "training", user, key, f"On {training.source}.", here=here)


def delete_training(training: Training, user: User | None) -> None:
    """The policy that it registered stays. Raises `InvalidInput` while the training is under way."""
    delete_work(training, user, lambda each: f"On {each.source}. {each.finding}")


def period_start(request: TrainingRequest, now: datetime) -> datetime | None:
    return now - timedelta(days=request.days) if request.days else None


def register(training: Training, spec: PolicySpec) -> PolicyVersion:
    """Under the next free name, if someone has taken its own meanwhile."""
    if name_taken(spec.name):
        spec = spec.model_copy(update={"name": free_name(spec.name)})
    user = training.job.created_by
    return (
        registry.new_version(training.parent, spec, user)
        if training.parent
        else registry.register(spec, user)
    )


def _parent(name: str) -> PolicyVersion:
    version = version_named(name)
    if version is None or version.spec.prior is None:
        raise InvalidInput({"parent": f"There is no trained policy named '{name}'."})
    return version


def _set_source(training: Training, request: TrainingRequest) -> None:
    if request.run:
        training.run = Run.objects.filter(pk=request.run).first()
        if training.run is None:
            raise InvalidInput({"run": f"There is no run {request.run}."})
        Inputs(RunSource(training.run).features, request.terms)
        config = training.run.config
        world = f"the scenario “{config.scenario.name}”, with seed {config.seed}"
        training.source = f"a run of {config.policy_names[0]} in {world}"
    elif request.log:
        training.log = StoredLog.objects.filter(pk=request.log).first()
        if training.log is None:
            raise InvalidInput({"log": f"There is no log {request.log}."})
        if (contents := training.log.contents) is None:
            raise InvalidInput({"log": f"The log “{training.log}” has not been imported."})
        if contents.n_users is None:
            raise InvalidInput({"log": f"The log “{training.log}” has no user ids, which training needs."})
        training.source = f"the log “{training.log}”"
    else:
        now = timezone.now()
        require_served(since := period_start(request, now))
        period = f"from {since:%Y-%m-%d} to" if since else "up to"
        training.source = f"the decisions served {period} {now:%Y-%m-%d}"
