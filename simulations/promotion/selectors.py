"""Reading promotions, and weighing a run as evidence for one."""

from dataclasses import dataclass

from django.db.models import QuerySet

from oo_admin.errors import InvalidInput
from policies.models import PolicyVersion
from policies.remote.conformance.selectors import sharing_state
from policies.selectors import active_version, version_named
from simulations.promotion.evidence import Evidence, registered_name, shortfalls
from simulations.promotion.models import Promotion
from simulations.runs.models import Run
from simulations.runs.selectors import result_of


@dataclass(frozen=True)
class PromotionProposal:
    active: PolicyVersion
    candidate: PolicyVersion
    evidence: Evidence


def history() -> QuerySet[Promotion]:
    return Promotion.objects.select_related("previous", "policy", "rollback").order_by("-pk")


def in_force(active: PolicyVersion) -> Promotion | None:
    """The promotion that a rollback would undo. Rollbacks go back through them one by one."""
    latest = history().filter(undoes=None, rollback=None).first()
    return latest if latest and latest.policy_id == active.pk else None


def propose(run: Run, subject: str) -> PromotionProposal:
    """`subject` is a policy's name in the run. Raises `InvalidInput` if no reason could promote it."""
    result = result_of(run)
    if result is None:
        raise _refusal("This run has no result, so it is no evidence yet.")
    names = run.config.policy_names
    if subject not in names:
        raise _refusal(f"Choose one of this run’s policies: {', '.join(names)}.")
    if run.config.policies[names.index(subject)].is_reference:
        raise _refusal("The oracle reads the truth about simulated users, so it can never be promoted.")
    name = registered_name(subject)
    candidate = version_named(name)
    if candidate is None:
        raise _refusal(f"{name} is not a registered policy, so it cannot be promoted.")
    if candidate.archived:
        raise _refusal(f"{name} is archived. Unarchive it first.")
    active = active_version()
    if candidate == active:
        raise _refusal(f"{name} is already the active policy.")
    evidence = Evidence(
        run_id=run.pk,
        run_name=str(run),
        finished_at=run.job.finished_at,
        config=run.config,
        verdict=result.verdict,
        subject=subject,
        sharing_state=tuple(sharing_state(run.config.policies)),
        shortfalls=shortfalls(
            run.config, result.verdict, subject, candidate=candidate.spec, active=active.spec
        ),
    )
    return PromotionProposal(active, candidate, evidence)


def _refusal(text: str) -> InvalidInput:
    return InvalidInput({"": text})
