"""What a new run may be made of."""

from collections.abc import Iterable, Mapping

from policies import selectors as registry
from policies.algorithms.catalog import BUILT_IN, PolicySpec
from policies.algorithms.feature_list import Feature
from simulations.records.scenario import Scenario
from simulations.runs.freezing import why_unfit
from simulations.scenarios.selectors import all_scenarios
from simulations.scenarios.shipped import is_reserved, shipped_scenarios


def available_policies() -> Mapping[str, PolicySpec]:
    return {name: spec for name, spec in registry.available_policies().items() if not spec.is_model}


def policy_named(name: str) -> PolicySpec | None:
    """A built-in one is found without the database. An archived one is not found."""
    return BUILT_IN.get(name) or available_policies().get(name)


def registered_names(policies: Iterable[PolicySpec]) -> dict[str, str | None]:
    """For each of a run's policies, an available one with the same settings: its namesake if possible."""
    available = available_policies()

    def match(spec: PolicySpec) -> str | None:
        same = [name for name, each in available.items() if each.has_settings_of(spec)]
        namesake = spec.name.partition("@")[0]
        return namesake if namesake in same else next(iter(same), None)

    return {spec.name: match(spec) for spec in policies}


def no_such_policy(name: str) -> str:
    version = registry.version_named(name)
    if version and version.spec.is_model:
        return str(version.spec.problem)
    if version:
        return f"'{name}' is archived. Unarchive it on its page to use it again."
    return f"There is no policy named '{name}'. Choose from {', '.join(available_policies())}."


def default_baseline() -> str:
    return registry.active_version().name


def available_scenarios() -> Mapping[str, Scenario]:
    return all_scenarios()


def feature_lists() -> dict[str, dict[str, Feature]]:
    """By the scenario's name."""
    return {name: scenario.feature_list for name, scenario in all_scenarios().items()}


def scenario_for(names: Iterable[str]) -> Scenario:
    """What a form starts with: the first in which all of these policies can run, or else the default one."""
    policies = [policy for name in names if (policy := policy_named(name))]
    scenarios = all_scenarios()
    fitting = (each for each in scenarios.values() if not any(why_unfit(one, each) for one in policies))
    return next(fitting, scenarios["default"])


def scenario_named(name: str) -> Scenario | None:
    """One with a reserved name is found without the database."""
    return shipped_scenarios()[name] if is_reserved(name) else all_scenarios().get(name)
