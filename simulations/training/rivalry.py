"""Whether a policy that was trained unattended is worth a trial, by held-out users' logged decisions."""

from oo_admin.alerts.services import raise_alert
from oo_admin.errors import InvalidInput, one_line
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.origin import is_held_out
from policies.models import PolicyVersion
from simulations.logs.evaluation.evaluate import evaluate
from simulations.logs.evaluation.records import OffPolicyResult, Target
from simulations.logs.from_serving import serving_log
from simulations.logs.later_effects import OF_AN_ESTIMATE
from simulations.training.models import Training
from simulations.training.sources import Progress
from simulations.training.sources.served import rewarded_decisions, start_of_latest

# A log is held in memory, so only the rival's latest decisions are read, of which a fifth are kept.
_MOST_DECISIONS = 1_500_000
_CANNOT_TELL = "The log cannot tell whether it is better than {rival}, so it was not registered."
_FINDINGS = {
    "better": "It is worth a trial against {rival}.",
    "worse": "It looks worse than {rival}, so it was not registered.",
    "inconclusive": _CANNOT_TELL,
    "unanswerable": _CANNOT_TELL,
}


def check_against(
    rival: PolicyVersion, spec: PolicySpec, progress: Progress
) -> tuple[str, OffPolicyResult | None]:
    """The finding in words, and the estimate if the log allows one."""
    since = start_of_latest(rewarded_decisions(None).filter(policy=rival), _MOST_DECISIONS)
    try:
        log = serving_log(rival, since, users=is_held_out)
        result = evaluate(log, Target(kind="policy", policy=spec), progress=progress)
    except InvalidInput as refusal:
        return f"{_CANNOT_TELL.format(rival=rival)} {one_line(refusal)}", None
    return f"{_FINDINGS[result.outcome].format(rival=rival)} {result.sentence} {OF_AN_ESTIMATE}", result


def announce(training: Training) -> None:
    subject, body = f"{training.name} is worth a trial", f"{training.finding}\nNothing has been shipped."
    raise_alert(f"training {training.pk}", "proposal", subject, body, training.get_absolute_url())
