"""From what someone asked for, by form, flags or JSON, to a frozen config."""

import secrets
from collections.abc import Mapping
from functools import partial
from typing import Any

from django.conf import settings

from oo_admin.errors import InvalidInput
from policies.algorithms.catalog import PolicySpec
from simulations.engine import ENGINE_VERSION
from simulations.records.config import RunConfig
from simulations.records.scenario import Scenario
from simulations.runs.choices import no_such_policy, policy_named, scenario_named
from simulations.runs.circularity import check_unseen
from simulations.runs.freezing import (
    ACTION_LEARNER,
    MAX_DECISIONS,
    MAX_POLICIES,
    MAX_ROUNDS,
    MAX_SEED,
    MAX_TASKS_PER_ROUND,
    MAX_USERS,
    RunRequest,
    action_learner,
    check_features,
    check_size,
    frozen_config,
    most_simulated_users,
)
from simulations.runs.judges.by_file.limits import check_fits_a_file, most_users_by_file
from simulations.runs.judges.selection import check_oracle, check_repeatable, judge_for
from simulations.runs.sharding import most_users_in_memory
from simulations.scenarios.selectors import all_scenarios

__all__ = [
    "MAX_DECISIONS",
    "MAX_POLICIES",
    "MAX_ROUNDS",
    "MAX_SEED",
    "MAX_TASKS_PER_ROUND",
    "MAX_USERS",
    "RunRequest",
    "again",
    "freeze",
    "most_users",
    "repeat",
]

# Few enough digits to read out.
_NEW_SEEDS = 1_000_000


def freeze(fields: Mapping[str, Any], *, judge_command: str | None = None) -> RunConfig:
    """`fields` are those of `RunRequest`. Only the command line may give `judge_command`.

    Raises `InvalidInput`.
    """
    request = RunRequest.checked(**fields)
    scenario = _scenario(request.scenario)
    judge = judge_for(request.judge, request.wave_rounds, judge_command)
    config = frozen_config(request, scenario, partial(_policy, scenario), judge)
    check_oracle(config)
    _check_size(config)
    return config


def repeat(config: RunConfig, seed: int, n_users: int) -> RunConfig:
    """The same frozen scenario and policies on today's engine. Raises `InvalidInput`."""
    RunRequest.checked(seed=seed, n_users=n_users)
    check_repeatable(config.judge)
    check_unseen(config.policies, config.scenario, seed)
    config = config.model_copy(update={"seed": seed, "n_users": n_users, "engine_version": ENGINE_VERSION})
    check_features(config)
    _check_size(config)
    return config


def again(config: RunConfig, new_seed: bool, n_users: int | None) -> RunConfig:
    """`repeat` as people ask for it: on the same seed or on any other. Raises `InvalidInput`."""
    seed = (config.seed + 1 + secrets.randbelow(_NEW_SEEDS - 1)) % _NEW_SEEDS if new_seed else config.seed
    return repeat(config, seed, config.n_users if n_users is None else n_users)


def most_users(config: RunConfig) -> int:
    """The most users that a run with these rounds and policies may have."""
    if config.judge.mode == "file":
        return min(most_users_by_file(config), most_users_in_memory(config))
    most = most_simulated_users(config)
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
        if config.n_users > (most := most_users_in_memory(config)):
            problem = f"With this many terms and features, judging by file takes up to {most:,} users."
            raise InvalidInput({"n_users": problem})
    check_size(config, most_users(config))


def _policy(scenario: Scenario, name: str) -> PolicySpec:
    spec = policy_named(name)
    if spec is None and name == ACTION_LEARNER:
        return action_learner(scenario)
    if spec is None:
        raise InvalidInput({"policies": no_such_policy(name)})
    if spec.problem:
        raise InvalidInput({"policies": f"{name} cannot run. {spec.problem}"})
    return spec


def _scenario(asked: str | Scenario) -> Scenario:
    scenario = scenario_named(asked) if isinstance(asked, str) else asked
    if scenario is None:
        names = ", ".join(all_scenarios())
        raise InvalidInput({"scenario": f"There is no scenario named '{asked}'. Choose from {names}."})
    return scenario
