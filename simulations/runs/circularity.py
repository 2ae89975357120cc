"""A policy in the world that it was trained on: never with the same users, and always with a caveat."""

import hashlib
import json
from collections.abc import Iterable, Iterator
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


def seen_the_exam(policies: Iterable[PolicySpec], scenario: Scenario) -> Iterator[str]:
    """The caveat, if there is cause for one."""
    if names := list(trained_in(policies, scenario)):
        was = "was" if len(names) == 1 else "were"
        yield (
            f"{listed(names)} {was} trained on this scenario, or on one with the same personas. These users "
            "are new, but their tastes are the ones in the training data, so the result may flatter. "
            "Check it on a different population, and on real users."
        )
