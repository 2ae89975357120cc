"""From what someone asked for, by form, flags or JSON, to a frozen config."""

import re
from collections.abc import Mapping
from typing import Any

from django.conf import settings
from pydantic import Field, field_validator

from oo_admin.errors import InvalidInput
from oo_admin.record import Record
from policies.algorithms.catalog import PolicySpec
from simulations.engine import ENGINE_VERSION
from simulations.records.config import JudgeMode, RunConfig
from simulations.records.scenario import Scenario
from simulations.runs.choices import no_such_policy, policy_named, scenario_named
from simulations.runs.judges.by_file.limits import check_fits_a_file, most_users_by_file
from simulations.runs.judges.selection import check_oracle, check_repeatable, judge_for
from simulations.scenarios.selectors import all_scenarios

MAX_USERS = 1_000_000
MAX_ROUNDS = 10_000
MAX_TASKS_PER_ROUND = 100
MAX_POLICIES = 12
MAX_DECISIONS = 500_000_000
# The largest whole number that every JSON reader keeps exactly.
MAX_SEED = 2**53 - 1

_LABEL = re.compile(r"[\w.-]{1,40}", re.ASCII)


class RunRequest(Record):
    n_users: int = Field(default=5, ge=1, le=MAX_USERS)
    n_rounds: int = Field(default=20, ge=1, le=MAX_ROUNDS)
    history_rounds: int = Field(default=0, ge=0, le=MAX_ROUNDS)
    tasks_per_round: int = Field(default=8, ge=1, le=MAX_TASKS_PER_ROUND)
    seed: int = Field(default=42, ge=0, le=MAX_SEED)
    min_effect: float = Field(default=0.01, ge=0, le=1000)
    policies: tuple[str, ...] = ("linucb-v1", "egreedy-v1")
    scenario: str | Scenario = "default"  # a name, or a whole scenario that need not be stored
    judge: JudgeMode = "rule"
    wave_rounds: int | None = Field(default=None, ge=1, le=MAX_ROUNDS)

    @field_validator("scenario", mode="before")
    @classmethod
    def _name_or_whole(cls, scenario: Any) -> str | Scenario:
        """Left to the union, each problem would be reported once for either side of it."""
        if isinstance(scenario, Mapping | Scenario):
            return Scenario.model_validate(scenario)
        if not isinstance(scenario, str):
            raise ValueError("must be a scenario's name, or a whole scenario")
        return scenario


def freeze(fields: Mapping[str, Any], *, judge_command: str | None = None) -> RunConfig:
    """`fields` are those of `RunRequest`. Only the command line may give `judge_command`.

    Raises `InvalidInput`.
    """
    request = RunRequest.checked(**fields)
    config = RunConfig(
        **request.model_dump(exclude={"policies", "scenario", "judge", "wave_rounds"}),
        policies=_policies(request.policies),
        scenario=_scenario(request.scenario),
        engine_version=ENGINE_VERSION,
        judge=judge_for(request.judge, request.wave_rounds, judge_command),
    )
    check_oracle(config)
    _check_size(config)
    return config


def repeat(config: RunConfig, seed: int, n_users: int) -> RunConfig:
    """The same frozen scenario and policies on today's engine. Raises `InvalidInput`."""
    RunRequest.checked(seed=seed, n_users=n_users)
    check_repeatable(config.judge)
    config = config.model_copy(update={"seed": seed, "n_users": n_users, "engine_version": ENGINE_VERSION})
    _check_size(config)
    return config


def most_users(config: RunConfig) -> int:
    """The most users that a run with these rounds and policies may have."""
    if config.judge.mode == "file":
        return most_users_by_file(config)
    most = min(MAX_USERS, MAX_DECISIONS // (config.rounds_played * len(config.policies)))
    if config.judge.model:
        most = min(most, settings.OO_LLM_MAX_CALLS // config.most_judgments_per_user)
    return most


def _check_size(config: RunConfig) -> None:
    if config.judge.model and config.most_judgments > settings.OO_LLM_MAX_CALLS:
        most = most_users(config)
        raise InvalidInput(
            {
                "n_users": f"This run could take {config.most_judgments:,} calls to the model; the cap "
                f"(OO_LLM_MAX_CALLS) is {settings.OO_LLM_MAX_CALLS:,}, which "
                + (f"allows {most:,} users here." if most else "is too few for one user: use fewer rounds.")
            }
        )
    if config.judge.mode == "file":
        check_fits_a_file(config)
    if (decisions := config.n_users * config.rounds_played * len(config.policies)) > MAX_DECISIONS:
        rounds = "(history + rounds)" if config.history_rounds else "rounds"
        raise InvalidInput(
            {
                "n_users": f"Users × {rounds} × policies makes {decisions:,} decisions; "
                f"the limit is {MAX_DECISIONS:,}, which allows {most_users(config):,} users here."
            }
        )


def _policies(names: tuple[str, ...]) -> tuple[PolicySpec, ...]:
    def refuse(problem: str) -> InvalidInput:
        return InvalidInput({"policies": problem})

    if not 1 <= len(names) <= MAX_POLICIES:
        raise refuse(f"A run takes 1 to {MAX_POLICIES} policies, not {len(names)}.")
    specs = []
    for name in names:
        base, is_copy, label = name.partition("@")
        spec = policy_named(base)
        if spec is None:
            raise refuse(no_such_policy(base))
        if spec.problem:
            raise refuse(f"{base} cannot run. {spec.problem}")
        if is_copy and not _LABEL.fullmatch(label):
            raise refuse(
                f"The label in '{name}' must be 1 to 40 letters, digits, dots, dashes or underscores."
            )
        if names.count(name) > 1:
            raise refuse(f"'{name}' is given twice. For a second copy, write {base}@LABEL with a new label.")
        specs.append(spec.model_copy(update={"name": name}))
    return tuple(specs)


def _scenario(asked: str | Scenario) -> Scenario:
    scenario = scenario_named(asked) if isinstance(asked, str) else asked
    if scenario is None:
        names = ", ".join(all_scenarios())
        raise InvalidInput({"scenario": f"There is no scenario named '{asked}'. Choose from {names}."})
    return scenario
