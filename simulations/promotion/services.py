"""Changing the active policy. Each service raises `InvalidInput`, and then changes nothing."""

from django.contrib.auth.models import User
from django.db import transaction

from oo_admin import audit
from oo_admin.errors import InvalidInput
from oo_admin.jobs.idempotency import start_once, started_with
from policies.models import ActivePolicy, PolicyVersion
from policies.selectors import version_named
from policies.services import ActiveChanged, new_version, register, set_active
from simulations.promotion.candidates import Candidate
from simulations.promotion.models import Promotion
from simulations.promotion.proposals import Basis, candidate_for, propose
from simulations.promotion.selectors import in_force, usual_fallback
from simulations.trials.services import end_running_trial


def promote(
    basis: Basis,
    policy: str,
    user: User,
    *,
    replacing: str | None = None,
    reason: str = "",
    fallback: str = "",
    register_as: str = "",
    seen: str = "",
    key: str = "",
) -> Promotion:
    """`replacing` names the policy that the user believes to be active, and `seen` is a proposal's digest.

    `register_as` is the name for a run's policy whose settings no registered one has.
    """
    try:
        # Gathered before the lock is taken, since on SQLite that holds up every other write.
        proposal = propose(basis, policy)
    except InvalidInput:
        if earlier := started_with(Promotion, user, key):
            return earlier
        raise
    with transaction.atomic():
        active = _lock_active()
        if earlier := started_with(Promotion, user, key):
            return earlier
        if active != proposal.active or replacing not in (None, active.name):
            raise ActiveChanged(active)
        if seen and seen != proposal.digest:
            raise InvalidInput(
                {"": "The evidence or the running trial has changed. Look again, then decide."}
            )
        if (shortfalls := proposal.evidence.shortfalls) and not reason.strip():
            raise InvalidInput({"reason": f"Say what justifies this promotion. {' '.join(shortfalls)}"})
        candidate = candidate_for(basis, policy, active)
        record = Promotion(
            previous=active,
            policy=registered(candidate, user, register_as),
            reason=reason.strip(),
            frozen_evidence=proposal.evidence.model_dump(mode="json"),
        )
        record.fallback = _fallback_of(record.policy, fallback, basis)
        return _enact(record, user, audit.Action.PROMOTED, key)


@transaction.atomic
def roll_back(promotion: Promotion, user: User, *, fallback: str = "", key: str = "") -> Promotion:
    """Make active again the policy that `promotion` replaced. A repeat gets the same record."""
    active = _lock_active()
    if promotion.undoes_id:
        raise InvalidInput({"": "A rollback is not rolled back. Promote the policy again."})
    if earlier := started_with(Promotion, user, key) or Promotion.objects.filter(undoes=promotion).first():
        return earlier
    if in_force(active) != promotion:
        raise ActiveChanged(active)
    record = Promotion(previous=active, policy=promotion.previous, undoes=promotion)
    record.fallback = _fallback_of(record.policy, fallback)
    return _enact(record, user, audit.Action.ROLLED_BACK, key)


def registered(candidate: Candidate, user: User, name: str = "") -> PolicyVersion:
    """Its version, which is made if there is none. Other parameters join their namesake's family."""
    if candidate.version:
        return candidate.version
    spec, parent = candidate.spec.model_copy(update={"name": name or candidate.name}), candidate.namesake
    try:
        if parent and parent.spec.algorithm == spec.algorithm:
            return new_version(parent, spec, user)
        return register(spec, user)
    except InvalidInput as refusal:
        raise InvalidInput({"register_as": refusal.reasons}) from None


def _fallback_of(policy: PolicyVersion, name: str, basis: Basis = None) -> PolicyVersion | None:
    if policy.spec.is_local:
        if name:
            raise InvalidInput({"fallback": f"{policy} is a local policy, so it takes no fallback."})
        return None
    if not name:
        return usual_fallback(policy, basis)
    if version := version_named(name):
        return version
    raise InvalidInput({"fallback": "There is no registered policy of that name."})


def _lock_active() -> PolicyVersion:
    """Taken first, so that the second of two clicks finds the record of the first."""
    return ActivePolicy.objects.select_for_update().get().version


def _enact(record: Promotion, user: User, action: audit.Action, key: str) -> Promotion:
    change = "rolled back to" if record.undoes_id else "promoted"
    record.ended_trial = end_running_trial(record.policy, user, f"{user} {change} {record.policy}.")
    set_active(record.policy, record.previous, record.fallback)
    record.decided_by = user.get_username()
    start_once(record, user, key, record.save)
    audit.record(user, record, action, record.reason)
    return record
