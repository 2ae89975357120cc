"""Reading promotions."""

from django.db.models import QuerySet

from policies.models import PolicyVersion
from policies.selectors import available_policies, default_fallback
from policies.serving.models import Trial
from simulations.promotion.models import Promotion


def history() -> QuerySet[Promotion]:
    related = ("previous", "policy", "rollback", "fallback", "ended_trial")
    return Promotion.objects.select_related(*related).order_by("-pk")


def in_force(active: PolicyVersion) -> Promotion | None:
    """The promotion that a rollback would undo. Rollbacks go back through them one by one."""
    latest = history().filter(undoes=None, rollback=None).first()
    return latest if latest and latest.policy_id == active.pk else None


def possible_fallbacks() -> list[str]:
    policies = available_policies().items()
    return [name for name, spec in policies if spec.is_local and not spec.is_reference and not spec.problem]


def usual_fallback(version: PolicyVersion | None, basis: object = None) -> PolicyVersion:
    """For a remote policy: the one in the trial that it is promoted on, or the one that it last had."""
    if isinstance(basis, Trial) and not basis.fallback.archived:
        return basis.fallback
    last = history().filter(policy=version, fallback__archived=False).first() if version else None
    return last.fallback if last and last.fallback else default_fallback()
