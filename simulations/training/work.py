"""Training as a job of one step, whose policy and report are stored together or not at all."""

from collections.abc import Set

from oo_admin.errors import InvalidInput
from oo_admin.jobs.kinds import Save
from oo_admin.jobs.lease import Lease
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.terms import MAX_TERMS
from simulations.logs.work import OneStep, refusing
from simulations.training.fitting.inputs import Inputs, default_terms
from simulations.training.fitting.report import Report
from simulations.training.fitting.sample import Sample
from simulations.training.fitting.training import train
from simulations.training.models import Training
from simulations.training.rivalry import announce, check_against
from simulations.training.services import period_start, register
from simulations.training.sources import Source
from simulations.training.sources.log import LogSource
from simulations.training.sources.run import RunSource
from simulations.training.sources.served import ServedSource

# The shares of the progress bar at which reading and fitting end.
_READ, _FITTED = 0.3, 0.9


class TrainingWork(OneStep):
    def perform(self, lease: Lease) -> Save:
        training = Training.objects.get(pk=lease.job_id)
        with refusing(training):
            spec, report = _trained(training, lease)
        training.stored_report, is_wanted = report.model_dump(mode="json"), True
        if training.rival:
            training.finding, check = check_against(training.rival, spec, lambda _: lease.report(_FITTED))
            training.stored_check = check and check.model_dump(mode="json")
            is_wanted = check is not None and check.outcome == "better"

        def save() -> None:
            if is_wanted:
                training.version = register(training, spec)
                training.name = training.version.name
            training.save(update_fields=["name", "stored_report", "version", "finding", "stored_check"])
            if is_wanted and training.rival:
                announce(training)

        return save


def _trained(training: Training, lease: Lease) -> tuple[PolicySpec, Report]:
    request, source = training.request, _source(training)
    complete = {name: each for name, each in source.features.items() if name not in source.patchy}
    inputs = Inputs(source.remembered | source.features, request.terms or default_terms(complete))
    sample = Sample(inputs.terms)
    caveats = source.read(inputs, sample, lambda share: lease.report(_READ * share))
    if not request.terms:
        caveats += _unused(source.patchy, "some decisions lack them")
        caveats += _unused(complete.keys() - inputs.reads.keys(), f"a policy has at most {MAX_TERMS} terms")
    report = train(inputs, sample, lambda share: lease.report(_READ + (_FITTED - _READ) * share))

    prior = report.prior.model_copy(update={"origin": source.origin(training.source)})
    description = f"Starts each user from what {report.n_users:,} others taught, and learns from there."
    spec = inputs.policy(training.name, prior, description, **request.parameters)
    if training.parent:
        rules, known = training.parent.spec.playbook, training.parent.spec.features
        read = {name: known[name] for rule in rules for name in rule.reads if name in known}
        spec = spec.model_copy(update={"playbook": rules, "features": read | spec.features})
    return spec, report.model_copy(update={"prior": prior, "caveats": (*report.caveats, *caveats)})


def _unused(features: Set[str], reason: str) -> list[str]:
    names = ", ".join(f"'{name}'" for name in sorted(features))
    return [f"Some features were not used, since {reason}: {names}. List terms to use them."] if names else []


def _source(training: Training) -> Source:
    if training.run:
        return RunSource(training.run)
    if training.log:
        return LogSource(training.log.load())
    if not training.request.served:
        raise InvalidInput({"": f"Its data has been deleted: {training.source}."})
    return ServedSource(period_start(training.request, training.job.created_at))
