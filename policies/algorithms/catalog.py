"""The algorithms by name, the settings that make one a policy, and the policies that ship."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Self

from pydantic import ConfigDict, Field, ValidationError

from oo_admin.record import Record
from policies.algorithms import installed
from policies.algorithms.algorithm import FixedRule, Learner, LearningPolicy
from policies.algorithms.checked_policy import CheckedPolicy
from policies.algorithms.egreedy import EpsilonGreedy
from policies.algorithms.feature_list import DEFAULT_FEATURES, DeclaredFeatures, Feature
from policies.algorithms.features import FEATURE_SETS, FeatureSet, TermSet
from policies.algorithms.fixed_rules import PriorityFirst, Random
from policies.algorithms.installed import Algorithm, PluginError
from policies.algorithms.interface import Policy
from policies.algorithms.linucb import LinUCB
from policies.algorithms.memory import MEMORY_FEATURES, TIMES_SHOWN, Recalling, is_memory
from policies.algorithms.origin import Origin
from policies.algorithms.playbook import Rule, following
from policies.algorithms.prior import Prior
from policies.algorithms.ridge import OPTIONS
from policies.algorithms.rule_text import parse_rule
from policies.algorithms.thompson import Thompson
from policies.algorithms.trained import Trained

ALGORITHMS: dict[str, Algorithm] = {
    "linucb": LinUCB,
    "egreedy": EpsilonGreedy,
    "thompson": Thompson,
    "priority-first": PriorityFirst,
    "random": Random,
}

# Only training makes one. Without a prior, the name is free for a plug-in.
TRAINED = "trained"
# It needs the truth about users, so only the engine can build it.
ORACLE = "oracle"
# It lives in a service of its own, so only `policies.remote` can build it.
REMOTE = "remote"
# A language model. It plans whole episodes, so only rollouts and tuning can play it.
MODEL = "language-model"
MODEL_LABEL = "Language model"


def algorithm_named(name: str) -> Algorithm:
    """One of `ALGORITHMS`, or a plug-in's. Raises `PluginError`."""
    if name in (ORACLE, REMOTE, MODEL):
        raise PluginError(f"'{name}' is not an algorithm that runs by itself in this process.")
    return ALGORITHMS.get(name) or installed.load(name)


def survey_algorithms() -> tuple[dict[str, Algorithm], list[str]]:
    """All that can be used, and what is wrong with each other one. This imports every plug-in."""
    usable, problems = dict(ALGORITHMS), []
    for name in installed.entry_points():
        if name in (*ALGORITHMS, ORACLE, REMOTE, MODEL):
            problems.append(f"A plug-in is ignored, because its name '{name}' is built in.")
            continue
        try:
            usable[name] = installed.load(name)
        except PluginError as error:
            problems.append(str(error))
    return usable, problems


class RemoteSettings(Record):
    """Where a remote policy is and how hard to press it. It holds no secret."""

    url: str  # without credentials or a trailing slash
    suffix: str = ""  # follows /score, /reward and /stats, as in "/egreedy"
    concurrency: int = Field(default=32, ge=1, le=256)
    timeout_seconds: float = Field(default=5, ge=0.05, le=60)
    credential_id: str | None = None


class PolicySpec(Record):
    """A policy as plain data. It can be read without the algorithm's code."""

    # The algorithm checks the parameters, and names the one that is not finite.
    model_config = ConfigDict(allow_inf_nan=True)

    name: str
    algorithm: str
    feature_set: str | None = None
    # In place of a feature set.
    terms: tuple[str, ...] = Field(default=(), exclude_if=lambda terms: not terms)
    # The features that it reads besides the default ones.
    features: DeclaredFeatures = Field(default={}, exclude_if=lambda features: not features)
    parameters: dict[str, float] = {}
    # What a trained policy believes about a new user.
    prior: Prior | None = Field(default=None, exclude_if=lambda prior: prior is None)
    description: str = ""
    remote: RemoteSettings | None = None
    playbook: tuple[Rule, ...] = Field(default=(), exclude_if=lambda rules: not rules)
    # In place of rules, for a language model.
    prose: tuple[str, ...] = Field(default=(), exclude_if=lambda lines: not lines)

    @property
    def is_local(self) -> bool:
        return self.remote is None

    @property
    def is_reference(self) -> bool:
        return self.algorithm == ORACLE

    @property
    def is_model(self) -> bool:
        return self.algorithm == MODEL

    @property
    def has_built_in_algorithm(self) -> bool:
        """Whether its code is this package's, and runs by itself."""
        return self.algorithm in ALGORITHMS or self.prior is not None

    @property
    def origin(self) -> Origin | None:
        """Of a trained policy."""
        return self.prior.origin if self.prior else None

    @property
    def never_explores(self) -> bool:
        """Whether every tip that it shows is sure to have a propensity of 1, ties aside."""
        if not self.has_built_in_algorithm:
            return False
        chance = {"egreedy": "epsilon", TRAINED: "epsilon", "thompson": "alpha"}.get(self.algorithm)
        return not getattr(self.configured_algorithm(), chance) if chance else self.algorithm != "random"

    @property
    def lines(self) -> tuple[str, ...]:
        """Its playbook as text, whether rules or prose."""
        return self.prose or tuple(map(str, self.playbook))

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The terms that it weighs, in the order of its weights. Empty if it learns nothing here."""
        names = FEATURE_SETS[self.feature_set].names if self.feature_set else self.terms
        has_intercept = self.algorithm in ALGORITHMS and self.parameters.get("intercept")
        return (*names, "intercept") if has_intercept else names

    @property
    def feature_list(self) -> dict[str, Feature]:
        return DEFAULT_FEATURES | MEMORY_FEATURES | self.features

    @property
    def encoder(self) -> FeatureSet | TermSet | None:
        if self.terms:
            return TermSet(self.terms, self.feature_list)
        return FEATURE_SETS[self.feature_set] if self.feature_set else None

    @property
    def reads(self) -> dict[str, Feature]:
        """The features that its algorithm and rules need. What a service or a model needs is not known."""
        names = {name for rule in self.playbook for name in rule.reads}
        if encoder := self.encoder:
            names |= encoder.reads
        elif (algorithm := self.algorithm_class) and issubclass(algorithm, FixedRule):
            names |= set(algorithm.reads)
        return {name: feature for name, feature in self.feature_list.items() if name in names}

    @property
    def remembered(self) -> list[str]:
        """The features that it reads which follow from the user's past tips, and so are never sent."""
        return [name for name, feature in self.reads.items() if is_memory(name, feature)]

    @property
    def algorithm_class(self) -> Algorithm | None:
        """None where the code is not here: for the oracle, a remote policy or a missing plug-in."""
        with suppress(PluginError):
            return Trained if self.prior else algorithm_named(self.algorithm)
        return None

    @property
    def problem(self) -> str | None:
        """Why it cannot choose tips in this process, for lack of its plug-in or as a language model."""
        if self.is_model:
            return (
                f"{self.name} is a language model, which plans whole episodes. "
                "It can be evaluated and tuned, but not run, served or promoted."
            )
        if not self.has_built_in_algorithm and self.algorithm not in (ORACLE, REMOTE):
            try:
                self.build()
            except PluginError as error:
                return str(error)
        return None

    @property
    def fingerprint(self) -> str:
        """The same for policies that pick alike. Nights store it, so it must not change."""
        # How hard a service is pressed, and with which secret, does not change what it picks.
        ignored: Any = {
            "name": True,
            "description": True,
            "remote": {"concurrency", "timeout_seconds", "credential_id"},
        }
        settings = json.dumps(self._dump(ignored), sort_keys=True)
        return hashlib.sha256(settings.encode()).hexdigest()[:16]

    def has_settings_of(self, other: "PolicySpec") -> bool:
        words = {"name", "description"}
        return self._dump(words) == other._dump(words)

    def _dump(self, ignored: Any) -> dict[str, Any]:
        """An option that is off counts as left out, though a sweep's setting names it."""
        settings = self.model_dump(mode="json", exclude=ignored)
        if self.algorithm in ALGORITHMS:
            given = settings["parameters"].items()
            settings["parameters"] = {name: value for name, value in given if value or name not in OPTIONS}
        return settings

    def with_rules(self, rules: Iterable[Rule], name: str | None = None) -> Self:
        """The same base policy under another playbook."""
        return self.model_copy(update={"playbook": tuple(rules), "name": name or self.name})

    def with_lines(self, lines: Iterable[str]) -> Self:
        """The inverse of `lines`. Raises `RuleError`, unless it is a language model."""
        if self.is_model:
            return self.model_copy(update={"prose": tuple(lines)})
        return self.with_rules(map(parse_rule, lines))

    def build(self) -> Policy:
        """Raises `PluginError`."""
        policy = following(self.playbook, self._base())
        return Recalling(policy) if self.remembered else policy

    def _base(self) -> Policy:
        if self.has_built_in_algorithm:
            return self._policy()
        try:
            return CheckedPolicy(self._policy(), self.algorithm)
        except ValidationError as error:
            refused = ", ".join(str(key) for each in error.errors() for key in each["loc"]) or "settings"
            raise PluginError(f"The algorithm '{self.algorithm}' refuses {self.name}'s {refused}.") from error

    def configured_algorithm(self) -> Learner | FixedRule:
        """With its parameters, and its prior if it has one. Raises `PluginError`."""
        if self.prior:
            return Trained.model_validate(self.parameters).starting_from(self.prior)
        return algorithm_named(self.algorithm).model_validate(self.parameters)

    def _policy(self) -> Policy:
        algorithm = self.configured_algorithm()
        if isinstance(algorithm, FixedRule):
            return algorithm
        if (encoder := self.encoder) is None:
            raise ValueError(f"{self.name} learns, so it needs a feature set or terms.")
        return LearningPolicy(algorithm, encoder)


BUILT_IN = {
    spec.name: spec
    for spec in (
        PolicySpec(
            name="linucb-v1",
            algorithm="linucb",
            feature_set="base",
            parameters={"alpha": 1.0, "ridge": 1.0},
            description="Learns each user's taste in tasks, and tries what it is unsure of.",
        ),
        PolicySpec(
            name="egreedy-v1",
            algorithm="egreedy",
            feature_set="weekday",
            parameters={"epsilon": 0.1, "ridge": 1.0},
            description="Learns each user's taste in tasks, and picks one tip in ten at random.",
        ),
        PolicySpec(
            name="thompson-v1",
            algorithm="thompson",
            feature_set="base",
            parameters={"alpha": 0.5, "ridge": 1.0},
            description="Learns each user's taste in tasks, and acts on a plausible guess at it.",
        ),
        PolicySpec(
            name="linucb-v2",
            algorithm="linucb",
            feature_set="crossed",
            parameters={"alpha": 1.0, "ridge": 1.0},
            description="Like linucb-v1, and can learn that taste changes with the hour and the weekday.",
        ),
        PolicySpec(
            name="priority-first",
            algorithm="priority-first",
            description="Always shows the most urgent task. Learns nothing.",
        ),
        PolicySpec(name="random", algorithm="random", description="Shows any task. The floor."),
        PolicySpec(
            name="oracle",
            algorithm=ORACLE,
            description="Knows each user's true preferences. The ceiling; it cannot be shipped.",
        ),
    )
}

# A team may already own one of these names, and then keeps it. So they are found only in the registry.
LATER_BUILT_IN = {
    spec.name: spec
    for spec in (
        PolicySpec(
            name="linucb-intercept",
            algorithm="linucb",
            feature_set="base",
            parameters={"alpha": 1.0, "ridge": 1.0, "intercept": 1.0},
            description="Like linucb-v1, and learns each user's usual reward apart from their taste.",
        ),
        PolicySpec(
            name="linucb-forgetful",
            algorithm="linucb",
            feature_set="base",
            parameters={"alpha": 0.5, "ridge": 1.0, "intercept": 1.0, "forgetting": 0.02},
            description="Like linucb-intercept, and lets old rewards fade, for users who change.",
        ),
        PolicySpec(
            name="linucb-no-repeats",
            algorithm="linucb",
            feature_set="base",
            parameters={"alpha": 1.0, "ridge": 1.0, "intercept": 1.0},
            playbook=tuple(parse_rule(f"prefer tasks where {TIMES_SHOWN} is under {n}") for n in (1, 2, 3)),
            description="Like linucb-intercept, and picks among the tasks that the user has seen least.",
        ),
    )
}


def is_built_in(spec: PolicySpec) -> bool:
    """Of a registered policy."""
    return spec.name in BUILT_IN or LATER_BUILT_IN.get(spec.name) == spec
