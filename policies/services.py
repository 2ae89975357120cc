"""Changing the registry."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import Q

from oo_admin import audit
from oo_admin.errors import InvalidInput
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.playbook import Rule
from policies.algorithms.validation import checked_settings
from policies.models import ActivePolicy, PolicyVersion
from policies.names import name_problem
from policies.selectors import default_fallback, free_name, name_taken


class ActiveChanged(InvalidInput):
    """The active policy is no longer the one that a change was meant to replace."""

    def __init__(self, active: PolicyVersion) -> None:
        super().__init__({"": f"The active policy has changed since you looked: it is now {active.name}."})


def register(spec: PolicySpec, user: User | None) -> PolicyVersion:
    """Start a family. Raises `InvalidInput`, in which a parameter is named as in `parameters.epsilon`."""
    return _store(_checked(spec), user, family=spec.name, number=1, parent=None)


@transaction.atomic
def new_version(parent: PolicyVersion, spec: PolicySpec, user: User | None) -> PolicyVersion:
    """Add to the parent's family, under the new name in `spec`. Raises `InvalidInput`, as `register` does."""
    spec = _checked(spec)
    family = PolicyVersion.objects.filter(family=parent.family)
    # The first version's row is the lock under which a family's numbers are handed out.
    family.select_for_update().get(version=1)
    return _store(spec, user, parent.family, family.latest("version").version + 1, parent)


def with_rules(
    parent: PolicyVersion,
    rules: Iterable[Rule],
    user: User | None,
    name: str | None = None,
    description: str | None = None,
) -> PolicyVersion:
    """A new version with `rules` in place of the parent's, by default under the next free name.

    Raises `InvalidInput`.
    """
    spec = parent.spec.with_rules(rules, name or free_name(parent.name))
    if description is not None:
        spec = spec.model_copy(update={"description": description})
    return new_version(parent, spec, user)


@transaction.atomic
def set_active(
    version: PolicyVersion, expected_current: PolicyVersion, fallback: PolicyVersion | None = None
) -> None:
    """The caller records who and why. Raises `InvalidInput`, of which `ActiveChanged` is one.

    Only a remote policy keeps a `fallback`, by default `default_fallback()`.
    """
    active = ActivePolicy.objects.select_for_update().get()
    if active.version_id != expected_current.pk:
        raise ActiveChanged(active.version)
    if version.spec.is_reference:
        raise InvalidInput({"": f"{version.name} is a reference, and cannot be shipped."})
    if problem := version.spec.problem:
        raise InvalidInput({"": problem})
    if PolicyVersion.objects.filter(pk=version.pk, archived=True).exists():
        raise InvalidInput({"": f"{version.name} is archived. Unarchive it first."})
    active.fallback = None if version.spec.is_local else checked_fallback(fallback or default_fallback())
    active.version = version
    active.save()


def checked_fallback(version: PolicyVersion) -> PolicyVersion:
    """Raises `InvalidInput`, unless it can answer in place of a policy that has failed."""
    if not version.spec.is_local or version.spec.is_reference:
        raise InvalidInput({"fallback": f"{version.name} is not a local policy that can be served."})
    if problem := version.spec.problem:
        raise InvalidInput({"fallback": problem})
    if PolicyVersion.objects.filter(pk=version.pk, archived=True).exists():
        raise InvalidInput({"fallback": f"{version.name} is archived. Unarchive it first."})
    return version


@transaction.atomic
def set_archived(version: PolicyVersion, archived: bool, user: User | None) -> None:
    """Raises `InvalidInput`."""
    # Under the same lock as `set_active`, so that the two cannot pass each other.
    active = ActivePolicy.objects.select_for_update().get()
    if archived and active.version_id == version.pk:
        raise InvalidInput({"": f"{version.name} is the active policy. Promote another one first."})
    if archived and active.fallback_id == version.pk:
        raise InvalidInput({"": f"{version.name} answers when the active policy's service cannot."})
    if archived and _is_in_a_trial(version):
        raise InvalidInput({"": f"{version.name} serves users in the running trial. Stop the trial first."})
    if archived and version.is_built_in:
        raise InvalidInput({"": f"{version.name} is built in, and scripts may rely on it."})
    if PolicyVersion.objects.filter(pk=version.pk, archived=not archived).update(archived=archived):
        audit.record(user, version, audit.Action.CHANGED, "Archived." if archived else "Unarchived.")
    version.archived = archived


def _is_in_a_trial(version: PolicyVersion) -> bool:
    in_use = Q(challenger_trials__status="running") | Q(fallback_trials__status="running")
    return PolicyVersion.objects.filter(in_use, pk=version.pk).exists()


def _store(
    spec: PolicySpec, user: User | None, family: str, number: int, parent: PolicyVersion | None
) -> PolicyVersion:
    try:
        with transaction.atomic():
            version = PolicyVersion.objects.create(
                name=spec.name,
                family=family,
                version=number,
                parent=parent,
                definition=spec.model_dump(mode="json"),
                created_by=user,
            )
            audit.record(user, version, audit.Action.CREATED, f"From {parent.name}." if parent else "")
    except IntegrityError:
        if problem := name_taken(spec.name):
            raise InvalidInput({"name": problem}) from None
        raise
    return version


def _checked(spec: PolicySpec) -> PolicySpec:
    if problem := name_problem(spec.name):
        raise InvalidInput({"name": problem})
    # Validated again, so that nothing is stored which could not be read.
    return PolicySpec.checked(**dict(checked_settings(spec)))
