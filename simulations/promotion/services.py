"""Changing the active policy. Both services raise `InvalidInput`, and then change nothing."""

from django.contrib.auth.models import User
from django.db import transaction

from oo_admin import audit
from oo_admin.errors import InvalidInput
from policies.models import ActivePolicy, PolicyVersion
from policies.services import ActiveChanged, set_active
from simulations.promotion.models import Promotion
from simulations.promotion.selectors import in_force, propose
from simulations.runs.models import Run


@transaction.atomic
def promote(
    run: Run, subject: str, user: User, *, replacing: str, reason: str = "", key: str = ""
) -> Promotion:
    """`replacing` names the policy that the user believes to be active."""
    active = _lock_active()
    if key and (earlier := Promotion.objects.filter(request_key=key).first()):
        return earlier
    if active.name != replacing:
        raise ActiveChanged(active)
    proposal = propose(run, subject)
    if proposal.evidence.shortfalls and not reason.strip():
        raise InvalidInput({"reason": "This run alone does not justify the promotion, so say what does."})
    record = Promotion(
        previous=active,
        policy=proposal.candidate,
        reason=reason.strip(),
        frozen_evidence=proposal.evidence.model_dump(mode="json"),
        request_key=key or None,
    )
    return _enact(record, user, audit.Action.PROMOTED)


@transaction.atomic
def roll_back(promotion: Promotion, user: User) -> Promotion:
    """Make active again the policy that `promotion` replaced. A repeat gets the same record."""
    active = _lock_active()
    if promotion.undoes_id:
        raise InvalidInput({"": "A rollback is not rolled back. Promote the policy again from a run."})
    if earlier := Promotion.objects.filter(undoes=promotion).first():
        return earlier
    if in_force(active) != promotion:
        raise ActiveChanged(active)
    record = Promotion(previous=active, policy=promotion.previous, undoes=promotion)
    return _enact(record, user, audit.Action.ROLLED_BACK)


def _lock_active() -> PolicyVersion:
    """Taken first, so that the second of two clicks finds the record of the first."""
    return ActivePolicy.objects.select_for_update().get().version


def _enact(record: Promotion, user: User, action: audit.Action) -> Promotion:
    set_active(record.policy, expected_current=record.previous)
    record.decided_by = user.get_username()
    record.save()
    audit.record(user, record, action, record.reason)
    return record
