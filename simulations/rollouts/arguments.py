"""What the flags of `oo-admin rollout` mean. Everything here raises `BadInput`."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from oo_admin.commands import BadInput, flag_errors
from oo_admin.errors import InvalidInput
from oo_admin.llm.configuration import configured_model
from oo_admin.model_spec import ModelSpec
from oo_admin.text import decode
from policies.algorithms.catalog import PolicySpec
from simulations.rollouts.plan import NoPlan, parse_plan
from simulations.rollouts.records import EpisodeSettings
from simulations.rollouts.requests import plannable
from simulations.rollouts.services import model_policies
from simulations.runs.requests import MAX_SEED
from simulations.runs.scenario_argument import scenario_argument

MAX_FILE_BYTES = 1_000_000
_SEED = re.compile(r"\s*\d{1,20}\s*", re.ASCII)


def seeds_argument(options: Mapping[str, Any]) -> list[int]:
    single = options.get("seed") is not None
    flag, words = ("--seed", [options["seed"]]) if single else ("--seeds", options["seeds"].split(","))
    # A list that a shell loop built ends in a comma.
    words = [word for word in words if word.strip()]
    if not words:
        raise BadInput(f"{flag}: give at least one seed.")
    for word in words:
        if not _SEED.fullmatch(word) or int(word) > MAX_SEED:
            raise BadInput(f"{flag}: {word!r} is not a whole number from 0 to {MAX_SEED:,}.")
    seeds = [int(word) for word in words]
    seed, times = Counter(seeds).most_common(1)[0]
    if times > 1:
        raise BadInput(f"{flag}: {seed} is given {times} times.")
    return seeds


def model_argument(command: str | None) -> ModelSpec:
    """The command if there is one, or else the configured model."""
    if command is None:
        try:
            return configured_model()
        except InvalidInput as error:
            raise BadInput(f"--llm: {error}") from None
    if not command.strip():
        raise BadInput("--completion-command: the command is empty.")
    return ModelSpec(backend="command", command=command)


def settings_argument(options: Mapping[str, Any]) -> EpisodeSettings:
    fields = {field: options.get(field) for field in EpisodeSettings.model_fields}
    if fields["policy"] is not None:
        fields["policy"] = _policy_argument(fields["policy"])
    try:
        fields["scenario"] = plannable(scenario_argument(options["scenario"]))
        return EpisodeSettings.checked(**fields)
    except InvalidInput as error:
        raise flag_errors(error) from None


def _policy_argument(name: str) -> PolicySpec:
    offered = model_policies()
    if name not in offered:
        advice = f"Choose from {', '.join(offered)}." if offered else "Register one under Policies."
        raise BadInput(
            f"--policy: {name!r} is not a language model in the registry, or is archived. {advice}"
        )
    return offered[name]


def completion_argument(path: Path, flag: str = "--completion-file") -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise BadInput(f"{flag}: {path} is larger than {MAX_FILE_BYTES:,} bytes.")
        return decode(data)
    except OSError as error:
        raise BadInput(f"{flag}: cannot read {path}: {error.strerror}.") from None
    except InvalidInput as error:
        raise BadInput(f"{flag}: {path}: {error}") from None


def plan_argument(path: Path, n_rounds: int) -> str:
    """The file's text. A completion without a plan is a model's failure, but this file is the caller's."""
    text = completion_argument(path, "--action-plan-file")
    try:
        parse_plan(text, n_rounds)
    except NoPlan as error:
        raise BadInput(f"--action-plan-file: {path}: {error} Write a plan such as [0, 3, 1].") from None
    return text
