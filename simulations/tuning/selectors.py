"""Reading cycles, and what may be tuned."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from oo_admin.jobs.deletion import under_way
from policies.algorithms.catalog import PolicySpec
from policies.models import PolicyVersion
from policies.selectors import available_policies
from simulations.tuning.models import Standing, Tuning


def why_not_tunable(spec: PolicySpec) -> str | None:
    if spec.is_reference:
        return f"{spec.name} is a reference: it already picks the best tip."
    if not spec.is_local:
        return f"{spec.name} runs in a service of its own, so it cannot be given a playbook."
    if not spec.is_model and spec.problem:
        return f"{spec.name} cannot run. {spec.problem}"
    return None


def tunable_policies() -> dict[str, PolicySpec]:
    return {name: spec for name, spec in available_policies().items() if not why_not_tunable(spec)}


def listed_tunings() -> QuerySet[Tuning]:
    """Newest first, without their large fields. `moved_on` says whether `obstacle` would find one."""
    newer = PolicyVersion.objects.filter(
        family=OuterRef("version__family"), version__gt=OuterRef("newest_at_start"), archived=False
    )
    return (
        Tuning.objects.select_related("job__created_by", "version", "adopted_as")
        .defer("frozen_config", "stored_outcome")
        .annotate(moved_on=Exists(newer) | Q(version__archived=True))
        .order_by("-job__created_at", "-pk")
    )


def awaiting_decision() -> QuerySet[Tuning]:
    """The staged proposals that can still be adopted."""
    return listed_tunings().filter(standing=Standing.STAGED).filter(Q(moved_on=False))


def newest_in_use(version: PolicyVersion) -> PolicyVersion | None:
    """The newest of its family that is not archived."""
    return PolicyVersion.objects.filter(family=version.family, archived=False).order_by("version").last()


def obstacle(tuning: Tuning) -> str | None:
    """How the policy has moved on since the cycle started, if it has."""
    name, newest = tuning.version.name, newest_in_use(tuning.version)
    if newest and newest.version > tuning.newest_at_start:
        return f"{name} has moved on since this cycle started: there is now {newest.name}."
    if PolicyVersion.objects.filter(pk=tuning.version_id, archived=True).exists():
        return f"{name} has been archived since this cycle started."
    return None


def obstacle_to_deleting(tuning: Tuning) -> str | None:
    """Deleting a proposal would reject it, which takes a higher role."""
    if awaiting_decision().filter(pk=tuning.pk).exists():
        return "Its proposal awaits a decision. A maintainer must adopt or reject it first."
    return under_way(tuning)
