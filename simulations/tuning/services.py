"""Starting a cycle, storing what it found, and deciding on it."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from oo_admin import audit
from oo_admin.alerts.services import raise_alert
from oo_admin.errors import InvalidInput
from oo_admin.jobs.deletion import delete_work
from oo_admin.jobs.services import start_job
from policies.algorithms.memory import without_memory
from policies.models import PolicyVersion
from policies.selectors import free_name, latest_version
from policies.services import new_version
from simulations.tuning.cycle.records import CycleOutcome, Ending
from simulations.tuning.cycle.rollouts import n_pieces
from simulations.tuning.models import Standing, Tuning
from simulations.tuning.requests import Order
from simulations.tuning.selectors import awaiting_decision, obstacle, obstacle_to_deleting
from simulations.tuning.wording import edit_in_words

JOB_KIND = "tuning"


def start_tuning(order: Order, user: User | None = None, *, key: str = "", here: bool = False) -> Tuning:
    """Store a cycle and queue it. When a user repeats a `key`, they get the cycle that it first started."""
    config = order.config
    tuning = Tuning(
        version=order.version,
        newest_at_start=latest_version(order.version).version,
        frozen_config=config.model_dump(mode="json"),
        frozen_model=order.model.model_dump(mode="json") if order.model else None,
        scenario_name=config.scenario.name,
    )
    proposer = order.model.label if order.model else "the search"
    mode = " Report only." if config.report_only else ""
    summary = f"Edits by {proposer}, seed {config.seed}.{mode}"
    return start_job(
        tuning, JOB_KIND, user, key, summary, n_steps=n_pieces(config), step_name="piece", here=here
    )


def store_outcome(tuning: Tuning, outcome: CycleOutcome) -> None:
    """Call it in the transaction that finishes the job."""
    tuning.stored_outcome = outcome.model_dump(mode="json")
    tuning.standing, tuning.sentence = _standing(outcome), outcome.sentence
    if outcome.gain and outcome.gain.interval:
        tuning.gain, (tuning.gain_low, tuning.gain_high) = outcome.gain.difference, outcome.gain.interval
    tuning.save()
    tuning.pieces.all().delete()
    # Night after night finds much the same rules, and one alert is enough until someone has decided.
    waiting = awaiting_decision().filter(version=tuning.version_id, scenario_name=tuning.scenario_name)
    if list(waiting[:2]) == [tuning]:
        subject = f"{tuning.version.name}: new rules are ready to adopt"
        body = "\n".join([outcome.sentence, *map(edit_in_words, outcome.edits)])
        raise_alert(f"tuning {tuning.pk}", "proposal", subject, body, tuning.get_absolute_url())


def _standing(outcome: CycleOutcome) -> Standing:
    if outcome.passed:
        return Standing.STAGED if outcome.accepted else Standing.WOULD_PASS
    return (
        Standing.INVALID if outcome.ending in (Ending.INVALID, Ending.PROPOSER_FAILED) else Standing.NO_CHANGE
    )


@transaction.atomic
def adopt(tuning: Tuning, user: User | None, name: str = "") -> PolicyVersion:
    """Make the proposal a new version, once however often it is asked. Raises `InvalidInput`."""
    _lock(tuning)
    if tuning.adopted_as:
        return tuning.adopted_as
    outcome = _staged_outcome(tuning)
    parent = tuning.version
    # The lock under which the family gets new versions, so that none can come between the look and ours.
    PolicyVersion.objects.select_for_update().get(family=parent.family, version=1)
    if problem := obstacle(tuning):
        raise InvalidInput({"": problem})

    words = {
        "name": name or free_name(parent.name),
        "description": f"{parent.name}, tuned on the scenario {tuning.scenario_name}.",
    }
    spec = parent.spec.with_lines(outcome.after).model_copy(update=words)
    if not spec.is_model:
        # Registering keeps those that its terms and rules read.
        declared = without_memory(tuning.config.scenario.declared)
        spec = spec.model_copy(update={"features": declared | spec.features})
    version = tuning.adopted_as = new_version(parent, spec, user)
    _decide(tuning, Standing.ADOPTED, user, f"Adopted as {version.name}.")
    return version


@transaction.atomic
def reject(tuning: Tuning, user: User | None, reason: str = "") -> None:
    """A second rejection changes nothing. Raises `InvalidInput`."""
    _lock(tuning)
    if tuning.standing != Standing.REJECTED:
        _staged_outcome(tuning)
        tuning.reason = reason
        _decide(tuning, Standing.REJECTED, user, f"Rejected. {reason}".strip())


def delete_tuning(tuning: Tuning, user: User | None) -> None:
    """A version that was adopted from it stays. Raises `InvalidInput` with the obstacle."""
    delete_work(tuning, user, _summary, obstacle_to_deleting)


def _summary(tuning: Tuning) -> str:
    adopted = f" Adopted as {tuning.adopted_as}." if tuning.adopted_as else ""
    return f"Seed {tuning.config.seed}. {tuning.sentence}{adopted}"


def _lock(tuning: Tuning) -> None:
    try:
        tuning.refresh_from_db(from_queryset=Tuning.objects.select_for_update())
    except Tuning.DoesNotExist:
        raise InvalidInput({"": "This cycle has just been deleted."}) from None


def _staged_outcome(tuning: Tuning) -> CycleOutcome:
    if tuning.standing == Standing.STAGED and (outcome := tuning.outcome):
        return outcome
    if tuning.decided_at:
        by = f" by {tuning.decided_by}" if tuning.decided_by else ""
        raise InvalidInput({"": f"This proposal was already {tuning.standing}{by}."})
    if tuning.config.report_only:
        raise InvalidInput({"": "This cycle is only a report, so it stages nothing."})
    raise InvalidInput({"": "This cycle has staged no proposal."})


def _decide(tuning: Tuning, standing: Standing, user: User | None, message: str) -> None:
    tuning.standing, tuning.decided_by, tuning.decided_at = standing, user, timezone.now()
    tuning.save()
    audit.record(user, tuning, audit.Action.CHANGED, message)
