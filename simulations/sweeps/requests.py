"""From what someone asked for to a sweep's frozen config, and from that to the confirming run's."""

import hashlib
import math
from collections.abc import Mapping
from typing import Any

from oo_admin.errors import InvalidInput
from policies.algorithms.catalog import PolicySpec
from simulations.records.config import RunConfig
from simulations.runs import requests
from simulations.runs.choices import available_policies, policy_named
from simulations.runs.circularity import unseen_seed
from simulations.runs.freezing import why_unfit
from simulations.sweeps.parameters import parameters_of
from simulations.sweeps.records import Axis, SweepConfig, grid

MAX_SETTINGS = 50
_CONFIRMING_SEEDS = 1_000_000_000


def sweepable_policies() -> dict[str, PolicySpec]:
    return {name: policy for name, policy in available_policies().items() if parameters_of(policy)}


def freeze(policy: str, values: Mapping[str, str], baseline: str = "", **fields: Any) -> SweepConfig:
    """`values` has a typed list for each parameter, and `fields` are those of `RunRequest`.

    Raises `InvalidInput`, in which a parameter's list is named as in `values.alpha`.
    """
    spec = policy_named(policy)
    if spec is None or not parameters_of(spec):
        names = ", ".join(sweepable_policies())
        raise InvalidInput({"policy": f"'{policy}' cannot be swept. Choose from {names}."})
    if fields.get("judge", "rule") != "rule":
        raise InvalidInput({"judge": "A sweep needs the rule judge."})
    axes = _axes(spec, values)
    run = requests.freeze({**fields, "policies": [baseline or policy]})
    if problem := why_unfit(spec, run.scenario):
        raise InvalidInput({"policy": problem})
    settings = [_setting(spec, changes) for changes in grid(axes)]
    seed = run.seed if "seed" in fields else unseen_seed([spec, *run.policies], run.scenario, run.seed)
    run = _with_challengers(run, settings, seed)
    return SweepConfig(policy=policy, axes=axes, run=run)


def confirming_config(config: SweepConfig, setting: int) -> RunConfig:
    """That setting alone against the baseline, on a seed that follows from the sweep's and is never it."""
    seed = config.run.seed
    digest = hashlib.blake2b(f"{seed}/confirmation".encode(), digest_size=8).digest()
    fresh = (seed + 1 + int.from_bytes(digest, "little") % (_CONFIRMING_SEEDS - 1)) % _CONFIRMING_SEEDS
    return _with_challengers(config.run, [config.run.policies[setting + 1]], fresh)


def _with_challengers(run: RunConfig, challengers: list[PolicySpec], seed: int) -> RunConfig:
    changed = run.model_copy(update={"policies": (run.policies[0], *challengers)})
    return requests.repeat(changed, seed, run.n_users)


def _axes(policy: PolicySpec, values: Mapping[str, str]) -> tuple[Axis, ...]:
    """The one with more values comes first: it is the plot's horizontal axis."""
    parameters = parameters_of(policy)
    problems = {
        f"values.{name}": f"{policy.name} has no parameter '{name}'."
        for name in values
        if name not in parameters
    }
    axes = []
    for name, parameter in parameters.items():
        if name in values:
            try:
                axes.append(Axis(name=name, title=parameter.title, values=parameter.read(values[name])))
            except ValueError as error:
                problems[f"values.{name}"] = str(error)
    if problems:
        raise InvalidInput(problems)
    if not 1 <= len(axes) <= 2:
        raise InvalidInput({"values": "Give values for one or two parameters."})
    if (count := math.prod(len(axis.values) for axis in axes)) > MAX_SETTINGS:
        sizes = " × ".join(f"{len(axis.values)} of {axis.title}" for axis in axes)
        raise InvalidInput(
            {"values": f"These values make {count:,} settings ({sizes}); the limit is {MAX_SETTINGS}."}
        )
    return tuple(sorted(axes, key=lambda axis: -len(axis.values)))


def _setting(policy: PolicySpec, changes: Mapping[str, float]) -> PolicySpec:
    # A policy explores by its name, so the name must not depend on the sweep's other settings.
    label = "_".join(f"{name}-{value:g}" for name, value in sorted(changes.items())).replace("+", "")
    return policy.model_copy(
        update={
            "name": f"{policy.name}@{label}",
            "parameters": {**policy.parameters, **changes},
            "description": f"A setting of {policy.name}, from a sweep.",
        }
    )
