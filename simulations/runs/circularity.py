"""A policy in the world that it was trained on: never with the same users, and always with a caveat."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from oo_admin.errors import InvalidInput
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.origin import Simulated
from simulations.records.scenario import Scenario
from simulations.stats.verdict import listed


def tastes_of(scenario: Scenario) -> tuple[str, ...]:
    """They outlast new names and shares, and a field that a later release adds."""
    contents = (each.preferences.model_dump(mode="json", exclude_defaults=True) for each in scenario.personas)
    return tuple(
        hashlib.sha256(json.dumps(each, sort_keys=True).encode()).hexdigest()[:16] for each in contents
    )


def trained_in(policies: Iterable[PolicySpec], scenario: Scenario) -> dict[str, Simulated]:
    """By name, those that were trained on a run of this scenario, or of one that shares a persona with it."""
    runs = {each.name: run for each in policies if each.origin and (run := each.origin.simulated)}
    tastes = set(tastes_of(scenario)) if runs else set()
    return {
        name: run for name, run in runs.items() if run.scenario == scenario.name or tastes & set(run.tastes)
    }


def unseen_seed(policies: Iterable[PolicySpec], scenario: Scenario, seed: int) -> int:
    """The first from `seed` on whose users trained none of the policies."""
    seen = {run.seed for run in trained_in(policies, scenario).values()}
    return next(each for each in count(seed) if each not in seen)


def check_unseen(policies: Iterable[PolicySpec], scenario: Scenario, seed: int) -> None:
    """Raises `InvalidInput`."""
    policies = list(policies)
    for name, run in trained_in(policies, scenario).items():
        if run.seed == seed:
            problem = f"{name} was trained on the users of seed {seed}, so they cannot judge it."
            free = unseen_seed(policies, scenario, seed)
            raise InvalidInput({"seed": f"{problem} Use another seed, such as {free}."})


def seen_the_exam(
    policies: Sequence[PolicySpec], scenario: Scenario, seed: int | None = None
) -> Iterator[str]:
    """The caveats. Only a night's fixed seed can be one that a policy was trained on."""
    runs = trained_in(policies, scenario)
    if names := [name for name, run in runs.items() if run.seed == seed]:
        yield f"{_were_trained(names)} on these very users, so this result is no evidence."
    if names := [name for name, run in runs.items() if run.seed != seed]:
        yield (
            f"{_were_trained(names)} on this scenario, or on one with the same personas. These users "
            "are new, but their tastes are the ones in the training data, so the result may flatter. "
            "Check it on a different population, and on real users."
        )
    if names := [each.name for each in policies if each.origin and each.origin.is_exported_run]:
        yield (
            f"{_were_trained(names)} on a log of a simulated run. If that run had this scenario, the result "
            "may flatter, and if it also had this seed, these are the same users. Train on the run itself, "
            "and the console can tell."
        )


def _were_trained(names: list[str]) -> str:
    return f"{listed(names)} {'was' if len(names) == 1 else 'were'} trained"
