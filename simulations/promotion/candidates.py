"""Which policy a promotion activates. A run's policy is known by its settings, and not by its name."""

from dataclasses import dataclass

from oo_admin.errors import InvalidInput
from policies.algorithms.catalog import PolicySpec
from policies.models import PolicyVersion
from policies.names import MAX_LENGTH
from policies.selectors import all_names, free_name, version_named
from simulations.records.config import RunConfig


@dataclass(frozen=True)
class Candidate:
    # Under the name that it has in the registry, or would get.
    spec: PolicySpec
    # None until it is registered.
    version: PolicyVersion | None = None
    # For one that is not: the registered policy whose name it bore in the run.
    namesake: PolicyVersion | None = None

    @property
    def name(self) -> str:
        return self.spec.name


def registered_name(name_in_run: str) -> str:
    return name_in_run.partition("@")[0]


def is_copy_of(tried: PolicySpec, version: PolicyVersion) -> bool:
    return registered_name(tried.name) == version.name and tried.fingerprint == version.spec.fingerprint


def candidate_named(name: str) -> Candidate:
    if version := version_named(name):
        return Candidate(version.spec, version)
    raise InvalidInput({"policy": "There is no registered policy of that name."})


def candidate_in_run(config: RunConfig, name: str, active: PolicyVersion) -> tuple[PolicySpec, Candidate]:
    """The policy as it ran, and the candidate with its settings.

    `name` is its name in the run, or that of a registered policy with the same settings.
    """
    if name in config.policy_names:
        tried = config.policies[config.policy_names.index(name)]
        return tried, _with_settings_of(tried, active)
    if version := version_named(name):
        baseline, *challengers = config.policies
        for tried in (*challengers, baseline):
            if tried.fingerprint == version.spec.fingerprint:
                return tried, Candidate(version.spec, version)
    raise InvalidInput({"policy": f"Choose one of this run’s policies: {', '.join(config.policy_names)}."})


def obstacle_to(candidate: Candidate, active: PolicyVersion) -> str | None:
    if candidate.spec.is_reference:
        return "The oracle reads the truth about simulated users, so it can never be promoted."
    if candidate.version and candidate.version.archived:
        return f"{candidate.name} is archived. Unarchive it first."
    if candidate.version == active:
        return f"{candidate.name} is already the active policy."
    return candidate.spec.problem


def _with_settings_of(tried: PolicySpec, active: PolicyVersion) -> Candidate:
    namesake = version_named(registered_name(tried.name))
    for version in (namesake, active, *PolicyVersion.objects.order_by("archived", "pk")):
        if version and version.spec.fingerprint == tried.fingerprint:
            return Candidate(version.spec, version)
    return Candidate(tried.model_copy(update={"name": _new_name(tried)}), namesake=namesake)


def _new_name(tried: PolicySpec) -> str:
    base, _, label = tried.name.partition("@")
    name = "-".join(filter(None, (base, label, "remote" if tried.remote else "")))[:MAX_LENGTH]
    return free_name(name) if name.lower() in map(str.lower, all_names()) else name
