"""From what a caller passes as a scenario or a policy to what a run is frozen from.

Every function raises `InvalidInput`.
"""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from reprlib import repr as brief
from typing import Any

from oo_admin.errors import InvalidInput, did_you_mean
from policies.algorithms.algorithm import FixedRule, Learner, LearningPolicy
from policies.algorithms.catalog import BUILT_IN, LATER_BUILT_IN, PolicySpec
from policies.algorithms.checked_policy import CheckedPolicy
from policies.algorithms.interface import Policy
from policies.algorithms.memory import MEMORY_FEATURES, Recalling, without_memory
from policies.algorithms.policy_file import read_policy
from policies.algorithms.validation import check_inputs
from policies.names import name_problem
from simulations.records.scenario import Scenario
from simulations.runs.freezing import ACTION_LEARNER, action_learner
from simulations.scenarios.files import looks_like_a_file, read_fields_at, read_scenario_at
from simulations.scenarios.shipped import shipped_scenarios
from simulations.scenarios.validation import parse_scenario
from simulations.scripting.own_policies import PerUser, Plugin
from simulations.scripting.per_user import ObjectsPolicy

File = str | os.PathLike[str]
ScenarioArgument = File | Mapping[str, Any]
PolicyArgument = File | Mapping[str, Any] | PerUser | Plugin | Learner | FixedRule

# In a spec, it stands for code that only the caller's process has. No entry point can have this name.
_OWN_CODE = "[own code]"
_SHIPPED = BUILT_IN | LATER_BUILT_IN


@contextmanager
def under(argument: str, about: str = "") -> Iterator[None]:
    """A refusal's fields become parts of this `argument`, and its messages start with `about`."""
    try:
        yield
    except InvalidInput as refusal:
        problems = refusal.problems.items()
        raise InvalidInput(
            {f"{argument}.{name}".rstrip("."): about + text for name, text in problems}
        ) from None


def scenario_from(given: object) -> Scenario:
    shipped = shipped_scenarios()
    with under("scenario"):
        if isinstance(given, Mapping):
            return parse_scenario(dict(given))
        if isinstance(given, str) and given in shipped:
            return shipped[given]
        if not isinstance(given, str | os.PathLike):
            raise InvalidInput({"": f"Must be a name, a file or a dictionary, not {brief(given)}."})
        if isinstance(given, str) and not looks_like_a_file(given):
            raise InvalidInput({"": _no_such("scenario", given, shipped)})
    with under("scenario", f"{given}: "):
        return read_scenario_at(Path(given))


def known_policy(given: File) -> PolicySpec:
    """A built-in one by its name, or one that the console exported."""
    if isinstance(given, str) and given in _SHIPPED:
        return _SHIPPED[given]
    if isinstance(given, str) and not looks_like_a_file(given):
        raise InvalidInput({"": _no_such("policy", given, _SHIPPED)})
    with under("", f"{given}: "):
        return read_policy(read_fields_at(Path(given), "policy"))


def _no_such(noun: str, name: str, known: Mapping[str, object]) -> str:
    return (
        f"There is no built-in {noun} named '{name}'.{did_you_mean(name, known)} Choose from "
        f"{', '.join(known)}. For one of your console's, export it there and pass the file."
    )


@dataclass
class Policies:
    """A study's policies: `entries` for its request, and what their names stand for."""

    scenario: Scenario
    entries: list[str | Mapping[str, Any]] = field(default_factory=list)
    _specs: dict[str, PolicySpec] = field(default_factory=dict)
    _builders: dict[str, Callable[[str, range], Policy]] = field(default_factory=dict)

    def add(self, given: object) -> None:
        if isinstance(given, Learner | FixedRule):
            given = Plugin(type(given).__name__, given)
        if isinstance(given, Mapping) and "settings" in given:
            self._enter(read_policy(given))
        elif isinstance(given, Mapping) or (isinstance(given, str) and not _is_a_file(given)):
            self.entries.append(given)
        elif isinstance(given, str | os.PathLike):
            self._enter(known_policy(given))
        elif isinstance(given, PerUser):
            self._add_objects(given)
        elif isinstance(given, Plugin):
            self._add_plug_in(given)
        else:
            raise InvalidInput({"": _not_a_policy(given)})

    def find(self, name: str) -> PolicySpec:
        if name in self._specs:
            return self._specs[name]
        if name == ACTION_LEARNER:
            return action_learner(self.scenario)
        if name not in _SHIPPED:
            raise InvalidInput({"policies": _no_such("policy", name, _SHIPPED)})
        return _SHIPPED[name]

    def built(self, names: list[str], users: range) -> dict[str, Policy]:
        """Those of the `names` that are the caller's own code, for these users."""
        builders = {name: self._builders.get(name.partition("@")[0]) for name in names}
        return {name: build(name, users) for name, build in builders.items() if build}

    def _enter(self, spec: PolicySpec) -> None:
        if problem := name_problem(spec.name):
            raise InvalidInput({"name": problem})
        if spec.name in BUILT_IN and not spec.has_settings_of(BUILT_IN[spec.name]):
            raise InvalidInput({"name": f"{spec.name} is built in. Choose another name."})
        if spec.name in self._specs:
            raise InvalidInput({"name": f"Two policies are named '{spec.name}'. Give each its own name."})
        self._specs[spec.name] = spec
        self.entries.append(spec.name)

    def _add_objects(self, policy: PerUser) -> None:
        if hasattr(policy.factory, "choose") and not isinstance(policy.factory, type):
            kind = type(policy.factory).__name__
            raise InvalidInput({"factory": f"Each user needs a new object: pass {kind}, and not {kind}()."})
        if not callable(policy.factory):
            raise InvalidInput({"factory": "Must be a class, or a function that takes no arguments."})
        self._enter(PolicySpec.checked(name=policy.name, algorithm=_OWN_CODE))
        self._builders[policy.name] = lambda name, users: ObjectsPolicy(name, policy.factory, users)

    def _add_plug_in(self, policy: Plugin) -> None:
        algorithm: object = policy.algorithm
        if not isinstance(algorithm, Learner | FixedRule):
            raise InvalidInput({"algorithm": "Must be an instance of a subclass of Learner or FixedRule."})
        if not isinstance(getattr(algorithm, "label", None), str):
            raise InvalidInput({"algorithm": "It must have a label."})
        needs_inputs = isinstance(algorithm, Learner) and not policy.terms
        spec = PolicySpec.checked(
            name=policy.name,
            algorithm=_OWN_CODE,
            feature_set=policy.feature_set or ("base" if needs_inputs else None),
            terms=policy.terms,
            features=without_memory(self.scenario.declared),
        )
        check_inputs(spec, type(algorithm))
        if isinstance(algorithm, FixedRule):
            if lacking := [
                name for name in algorithm.reads if name not in MEMORY_FEATURES | self.scenario.feature_list
            ]:
                raise InvalidInput({"algorithm": f"It reads '{lacking[0]}', which the scenario lacks."})
            playing: Policy = algorithm
        else:
            assert spec.encoder
            playing = LearningPolicy(algorithm, spec.encoder)
        reads = algorithm.reads if isinstance(algorithm, FixedRule) else spec.reads

        def marked(policy: Policy) -> Policy:
            return Recalling(policy) if MEMORY_FEATURES.keys() & reads else policy

        self._enter(spec)
        self._builders[policy.name] = lambda name, users: marked(CheckedPolicy(playing, name))


def _is_a_file(text: str) -> bool:
    return text not in _SHIPPED and looks_like_a_file(text)


def _not_a_policy(given: object) -> str:
    if isinstance(given, type) and issubclass(given, Learner | FixedRule):
        return f"Pass an instance, as in {given.__name__}()."
    if hasattr(given, "choose"):
        kind = given if isinstance(given, type) else type(given)
        return f'Give it a name, as in PerUser("mine", {kind.__name__}).'
    return f"Must be a name, a file, a dictionary, a PerUser or a plug-in's instance, not {brief(given)}."
