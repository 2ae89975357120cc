"""From what someone asked for, by form, flags or schedule, to a cycle that can start."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from django.conf import settings
from pydantic import Field

from oo_admin.errors import InvalidInput
from oo_admin.llm.configuration import configured_command, configured_model
from oo_admin.model_spec import ModelSpec
from oo_admin.record import LenientRecord
from policies.models import PolicyVersion
from policies.selectors import version_named
from simulations.runs import requests as run_requests
from simulations.runs.choices import no_such_policy
from simulations.runs.circularity import check_unseen, unseen_seed
from simulations.runs.freezing import why_unfit
from simulations.tuning.by_model.parts import most_calls, sizes_for_a_model
from simulations.tuning.cycle.config import MAX_USERS, CycleConfig
from simulations.tuning.selectors import tunable_policies, why_not_tunable

ProposerName = Literal["search", "llm", "command"]

MAX_REASON = 500
# Few enough digits to read out.
NEW_SEEDS = 1_000_000
_SETS = ("n_training_users", "n_validation_users", "n_report_users")


class _Request(LenientRecord):
    """What `CycleConfig` does not check itself."""

    proposer: ProposerName = "search"
    n_users: int | None = Field(default=None, ge=2, le=MAX_USERS)


@dataclass(frozen=True)
class Order:
    version: PolicyVersion
    config: CycleConfig
    model: ModelSpec | None  # None for the statistical search


def new_seed() -> int:
    return secrets.randbelow(NEW_SEEDS)


def freeze(policy: str, fields: Mapping[str, Any], *, proposer_command: str | None = None) -> Order:
    """`fields` are `proposer`, `n_users` and those of `CycleConfig`; None means the default.

    Only the command line may give `proposer_command`. Raises `InvalidInput`.
    """
    given = {name: value for name, value in fields.items() if value is not None}
    version = _version(policy)
    world = run_requests.freeze({name: given[name] for name in ("scenario", "seed") if name in given})
    if problem := why_unfit(version.spec, world.scenario):
        raise InvalidInput({"policy": problem})
    if version.spec.is_model and world.scenario.remembers:
        raise InvalidInput(
            {
                "scenario": f"{policy} is a language model, which plans a whole episode ahead. The users of "
                f"'{world.scenario.name}' remember, so a round is not known until the one before is played. "
                "Choose a scenario without memory."
            }
        )
    if "seed" in given:
        check_unseen([version.spec], world.scenario, world.seed)
    request = _Request.checked(**given)
    model = _model(request.proposer, proposer_command)
    if version.spec.is_model and model is None:
        raise InvalidInput({"proposer": f"{policy} is a language model, so only a model can tune it."})

    chosen = {
        # The users who accepted a version do not also judge the next one.
        "block": version.version - 1,
        "seed": unseen_seed([version.spec], world.scenario, world.seed),
        **(sizes_for_a_model() if version.spec.is_model else {}),
        **(dict.fromkeys(_SETS, request.n_users) if request.n_users else {}),
        **{name: value for name, value in given.items() if name not in _Request.model_fields},
        "policy": version.spec,
        "scenario": world.scenario,
        **({"tasks_per_round": world.tasks_per_round} if world.scenario.actions else {}),
    }
    try:
        config = CycleConfig.checked(**chosen)
    except InvalidInput as refusal:
        # What concerns no single field is the size.
        raise InvalidInput({name or "n_users": text for name, text in refusal.problems.items()}) from None
    if model and most_calls(config) > settings.OO_LLM_MAX_CALLS:
        raise InvalidInput(
            {
                "n_users": f"This cycle could take {most_calls(config):,} calls to the model; "
                f"the cap (OO_LLM_MAX_CALLS) is {settings.OO_LLM_MAX_CALLS:,}."
            }
        )
    return Order(version, config, model)


def _version(name: str) -> PolicyVersion:
    version = version_named(name)
    if version is None:
        names = ", ".join(tunable_policies())
        raise InvalidInput({"policy": f"There is no policy named '{name}'. Choose from {names}."})
    if problem := no_such_policy(name) if version.archived else why_not_tunable(version.spec):
        raise InvalidInput({"policy": problem})
    return version


def _model(proposer: ProposerName, command: str | None) -> ModelSpec | None:
    if command is not None:
        if proposer != "command":
            raise InvalidInput({"proposer_command": f"It cannot be used with --proposer {proposer}."})
        if not command.strip():
            raise InvalidInput({"proposer_command": "Must not be empty."})
        return ModelSpec(backend="command", command=command)
    if proposer == "search":
        return None
    try:
        return configured_model() if proposer == "llm" else configured_command()
    except InvalidInput as refusal:
        raise InvalidInput({"proposer": refusal.reasons}) from None
