"""Reading the registry."""

import re
from collections.abc import Mapping
from itertools import count

from policies.algorithms.catalog import PolicySpec
from policies.models import ActivePolicy, PolicyVersion
from policies.names import MAX_LENGTH, name_problem


def available_policies() -> Mapping[str, PolicySpec]:
    """Those that are not archived, oldest first."""
    return {each.name: each.spec for each in PolicyVersion.objects.filter(archived=False).order_by("pk")}


def all_names() -> list[str]:
    """Archived ones too."""
    return list(PolicyVersion.objects.order_by("name").values_list("name", flat=True))


def version_named(name: str) -> PolicyVersion | None:
    """An archived one too. `name` may be any text."""
    return None if name_problem(name) else PolicyVersion.objects.filter(name=name).first()


def active_version() -> PolicyVersion:
    return PolicyVersion.objects.get(activation__isnull=False)


def default_fallback() -> PolicyVersion:
    """The local policy that answers for a remote one unless a person names another."""
    active = ActivePolicy.objects.select_related("version", "fallback").get()
    if active.version.spec.is_local:
        return active.version
    # A remote policy that was made active before there were fallbacks has none.
    return active.fallback or last_resort()


def last_resort() -> PolicyVersion:
    """A built-in policy, for when no fallback has been named."""
    return PolicyVersion.objects.get(name="egreedy-v1")


def latest_version(version: PolicyVersion) -> PolicyVersion:
    """The newest of its family, archived or not."""
    return PolicyVersion.objects.filter(family=version.family).latest("version")


def name_taken(name: str) -> str | None:
    """A sentence, if a policy has this name in any case."""
    taken = PolicyVersion.objects.filter(name__iexact=name).first()
    return f"There is already a policy named '{taken.name}'. '{free_name(name)}' is free." if taken else None


def free_name(after: str) -> str:
    """A name for the version that follows the one named `after`: `mine-v2` for `mine` or `mine-v1`."""
    numbered = re.fullmatch(r"(.+)-v(\d{1,6})", after)
    stem, number = (numbered[1], int(numbered[2])) if numbered else (after, 1)
    stem = stem[: MAX_LENGTH - len("-v1000000")]
    similar = PolicyVersion.objects.filter(name__istartswith=stem).values_list("name", flat=True)
    taken = {name.lower() for name in similar}
    return next(name for n in count(number + 1) if (name := f"{stem}-v{n}").lower() not in taken)


def why_no_new_version(spec: PolicySpec) -> str | None:
    """Of its settings, that is. A remote policy gets its versions in another way."""
    if spec.algorithm_class is None and not spec.is_model:
        return spec.problem or f"{spec.name} has no algorithm here whose settings could change."
    return None
