"""The part of freezing a run that needs no database: its request, its limits, and whether its parts fit."""

import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from oo_admin.errors import InvalidInput
from oo_admin.record import Record
from policies.algorithms.catalog import BUILT_IN, PolicySpec
from policies.algorithms.feature_list import ACTION, mismatch
from policies.algorithms.memory import MEMORY_FEATURES
from policies.requests import PolicyRequest
from simulations.engine import ENGINE_VERSION
from simulations.records.config import JudgeMode, JudgeSpec, RunConfig
from simulations.records.scenario import Scenario
from simulations.runs.circularity import check_unseen, unseen_seed
from simulations.runs.sharding import MOST_FEATURE_VALUES, feature_values_per_user

MAX_USERS = 1_000_000
MAX_ROUNDS = 10_000
MAX_TASKS_PER_ROUND = 100
MAX_POLICIES = 12
MAX_DECISIONS = 500_000_000
# The largest whole number that every JSON reader keeps exactly.
MAX_SEED = 2**53 - 1

# A catalogue has no priorities, so no built-in learner can run on one. It brings a learner of its own.
ACTION_LEARNER = "linucb-actions"
ACTION_LEARNER_DESCRIPTION = "For a catalogue of actions. Learns which of them each user likes."
CATALOGUE_POLICIES = ("random", ACTION_LEARNER)

_LABEL = re.compile(r"[\w.-]{1,40}", re.ASCII)


def _name_or_policy(entry: Any) -> str | PolicyRequest:
    """Left to the union, each problem would be reported once for either side of it."""
    if isinstance(entry, Mapping | PolicyRequest):
        return PolicyRequest.model_validate(entry)
    if not isinstance(entry, str):
        raise ValueError("must be a policy's name, or a whole policy")
    return entry


def _name_or_scenario(entry: Any) -> str | Scenario:
    if isinstance(entry, Mapping | Scenario):
        return Scenario.model_validate(entry)
    if not isinstance(entry, str):
        raise ValueError("must be a scenario's name, or a whole scenario")
    return entry


PolicyEntry = Annotated[str | PolicyRequest, BeforeValidator(_name_or_policy)]
ScenarioEntry = Annotated[str | Scenario, BeforeValidator(_name_or_scenario)]


class RunRequest(Record):
    n_users: int = Field(default=5, ge=1, le=MAX_USERS)
    n_rounds: int = Field(default=20, ge=1, le=MAX_ROUNDS)
    history_rounds: int = Field(default=0, ge=0, le=MAX_ROUNDS)
    tasks_per_round: int = Field(default=8, ge=1, le=MAX_TASKS_PER_ROUND)
    seed: int = Field(default=42, ge=0, le=MAX_SEED)
    min_effect: float = Field(default=0.01, ge=0, le=1000)
    # Names, or whole policies that need not be registered.
    policies: tuple[PolicyEntry, ...] = ("linucb-v1", "egreedy-v1")
    scenario: ScenarioEntry = "default"  # a name, or a whole scenario that need not be stored
    judge: JudgeMode = "rule"
    wave_rounds: int | None = Field(default=None, ge=1, le=MAX_ROUNDS)

    def policies_in(self, scenario: Scenario) -> tuple[str | PolicyRequest, ...]:
        """A catalogue has other defaults."""
        is_default = "policies" not in self.model_fields_set
        return CATALOGUE_POLICIES if is_default and scenario.actions else self.policies


def frozen_config(
    request: RunRequest, scenario: Scenario, find_policy: Callable[[str], PolicySpec], judge: JudgeSpec
) -> RunConfig:
    """`scenario` and `judge` are what the request names. Raises `InvalidInput`, and so may `find_policy`.

    The caller goes on to `check_size`, after any tighter limits of its judge.
    """
    policies = _policies(request.policies_in(scenario), scenario, find_policy)
    if "seed" in request.model_fields_set:
        check_unseen(policies, scenario, request.seed)
    config = RunConfig(
        **request.model_dump(include={"n_users", "n_rounds", "history_rounds", "min_effect"}),
        seed=unseen_seed(policies, scenario, request.seed),
        tasks_per_round=scenario.n_candidates(request.tasks_per_round),
        policies=policies,
        scenario=scenario,
        engine_version=ENGINE_VERSION,
        judge=judge,
    )
    check_features(config)
    return _in_waves_of_one(config) if judge.mode == "file" and config.has_memory else config


def _in_waves_of_one(config: RunConfig) -> RunConfig:
    if (config.judge.wave_rounds or 1) > 1:
        problem = "With memory, each round depends on the reactions in the one before. It must be 1."
        raise InvalidInput({"wave_rounds": problem})
    return config.model_copy(update={"judge": JudgeSpec(mode="file", wave_rounds=1)})


def action_learner(scenario: Scenario) -> PolicySpec:
    """Raises `InvalidInput`, unless the scenario has a catalogue."""
    if not scenario.actions:
        raise _refusal(f"{ACTION_LEARNER} needs a catalogue of actions, which '{scenario.name}' lacks.")
    return PolicyRequest(
        name=ACTION_LEARNER,
        algorithm="linucb",
        terms=tuple(f"{ACTION}={action.name}" for action in scenario.actions),
        description=ACTION_LEARNER_DESCRIPTION,
    ).spec(scenario.declared)


def why_unfit(policy: PolicySpec, scenario: Scenario) -> str | None:
    """A sentence, if the policy reads a feature that the scenario lacks or declares as another kind."""
    offered = MEMORY_FEATURES | scenario.feature_list
    needs = mismatch(policy.reads, offered, f"the scenario '{scenario.name}'")
    return needs and f"{policy.name} needs {needs}."


def built_in_for(scenario: Scenario) -> dict[str, PolicySpec]:
    """The built-in policies that can run in it."""
    fitting = {name: spec for name, spec in BUILT_IN.items() if not why_unfit(spec, scenario)}
    return fitting | ({ACTION_LEARNER: action_learner(scenario)} if scenario.actions else {})


def check_features(config: RunConfig) -> None:
    """Raises `InvalidInput`."""
    if problems := [problem for each in config.policies if (problem := why_unfit(each, config.scenario))]:
        if config.scenario.actions:
            problems.append(f"{' and '.join(CATALOGUE_POLICIES)} run on any catalogue.")
        raise _refusal(" ".join(problems))


def most_simulated_users(config: RunConfig) -> int:
    return min(MAX_USERS, MAX_DECISIONS // (config.rounds_played * len(config.policies)))


def check_size(config: RunConfig, most_users: int) -> None:
    """`most_users` is what the refusal offers. Raises `InvalidInput`."""
    if (decisions := config.n_users * config.rounds_played * len(config.policies)) > MAX_DECISIONS:
        rounds = "(history + rounds)" if config.history_rounds else "rounds"
        raise InvalidInput(
            {
                "n_users": f"Users × {rounds} × policies makes {decisions:,} decisions; "
                f"the limit is {MAX_DECISIONS:,}, which allows {most_users:,} users here."
            }
        )
    if (values := feature_values_per_user(config)) > MOST_FEATURE_VALUES:
        most_rounds = MOST_FEATURE_VALUES * config.n_rounds // values
        raise InvalidInput(
            {
                "n_rounds": f"One user’s events would hold {values:,} values of features; the limit is "
                f"{MOST_FEATURE_VALUES:,}, which allows {most_rounds:,} rounds with this many tasks."
            }
        )


def _policies(
    entries: tuple[str | PolicyRequest, ...], scenario: Scenario, find_policy: Callable[[str], PolicySpec]
) -> tuple[PolicySpec, ...]:
    if not 1 <= len(entries) <= MAX_POLICIES:
        raise _refusal(f"A run takes 1 to {MAX_POLICIES} policies, not {len(entries)}.")
    inline = {
        entry.name: _inline(entry, scenario, index)
        for index, entry in enumerate(entries)
        if isinstance(entry, PolicyRequest)
    }
    names = [entry if isinstance(entry, str) else entry.name for entry in entries]
    specs = []
    for name in names:
        base, is_copy, label = name.partition("@")
        spec = inline.get(base) or find_policy(base)
        if is_copy and not _LABEL.fullmatch(label):
            raise _refusal(
                f"The label in '{name}' must be 1 to 40 letters, digits, dots, dashes or underscores."
            )
        if names.count(name) > 1:
            raise _refusal(
                f"'{name}' is given twice. For a second copy, write {base}@LABEL with a new label."
            )
        specs.append(spec.model_copy(update={"name": name}))
    return tuple(specs)


def _inline(entry: PolicyRequest, scenario: Scenario, index: int) -> PolicySpec:
    try:
        spec = entry.spec(scenario.declared)
        if spec.name in BUILT_IN:
            raise InvalidInput({"name": f"{spec.name} is built in. Choose another name."})
        if spec.problem:
            raise InvalidInput({"algorithm": spec.problem})
    except InvalidInput as refusal:
        problems = refusal.problems.items()
        raise InvalidInput({f"policies.{index}.{field}": text for field, text in problems}) from None
    return spec


def _refusal(problem: str) -> InvalidInput:
    return InvalidInput({"policies": problem})
