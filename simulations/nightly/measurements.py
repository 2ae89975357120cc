"""From a night's runs to its findings, before any other night is looked at."""

import hashlib
import json
import math
from typing import Any

import numpy as np

from policies.algorithms.arrays import Floats
from simulations.nightly.findings import (
    CanaryTrace,
    Departures,
    Findings,
    Noise,
    PersonaReading,
    Reading,
    Setup,
    Staying,
)
from simulations.nightly.plan import CONTROL_COPY
from simulations.records.config import RunConfig
from simulations.records.result import Verdict
from simulations.records.totals import Tally, UserTotals
from simulations.stats.comparison import own_estimate, paired_estimate
from simulations.stats.estimate import Estimate


def measure(
    config: RunConfig,
    tally: Tally,
    verdict: Verdict,
    canary: UserTotals | None,
    totals: UserTotals | None = None,
) -> Findings:
    """Of a valid run. `canary` is None unless it finished. Give the run's `totals` where users can leave."""
    values = config.scenario.rewards.values / config.n_rounds
    comparisons = {each.challenger: each for each in verdict.comparisons}
    history_is_remote = config.history_rounds > 0 and not config.policies[0].is_local
    readings = []
    for index, spec in enumerate(config.policies):
        if spec.name in config.controls:
            continue
        own, staying = (
            _over_users(config, totals, index) if totals else (own_estimate(config, tally, index), None)
        )
        versus = comparisons.get(spec.name)
        readings.append(
            Reading(
                name=spec.name,
                settings=spec.fingerprint,
                is_remote=not spec.is_local,
                taught_by_service=spec.is_local and history_is_remote,
                can_ship=not spec.is_reference,
                users=own.n,
                mean=own.mean,
                standard_error=own.standard_error,
                staying=staying,
                departures=_departures(config, tally, index) if versus else {},
                harmed=tuple(versus.harmed_personas) if versus else (),
                personas=_personas(config, tally, index, values) if versus else {},
                canary=None if canary is None else _trace(config, canary, index),
                **(
                    versus.model_dump(include={"outcome", "difference", "interval", "retention"})
                    if versus
                    else {}
                ),
            )
        )
    control = comparisons[CONTROL_COPY]
    return Findings(
        headline=verdict.sentence,
        verdict=verdict.sentence,
        setup=Setup(
            baseline=verdict.baseline,
            baseline_rules=tuple(map(str, config.policies[0].playbook)),
            scenario=_digest(config.scenario.model_dump(mode="json", exclude=_WORDS)),
            **config.model_dump(include=_SETUP),
        ),
        readings=tuple(readings),
        noise=Noise(difference=control.difference or 0, interval=control.interval),
    )


_SETUP = {"n_users", "n_rounds", "history_rounds", "tasks_per_round", "engine_version"}
_WORDS: Any = {"name": True, "description": True} | {
    part: {"__all__": {"description"}} for part in ("personas", "features")
}


def _personas(config: RunConfig, tally: Tally, policy: int, values: Floats) -> dict[str, PersonaReading]:
    found = {}
    for persona, name in enumerate(config.persona_names):
        if tally.paired_users[policy, persona] > 1:
            effect = paired_estimate(tally, policy, values, persona)
            found[name] = PersonaReading(
                users=effect.n, mean=effect.mean, standard_error=effect.standard_error
            )
    return found


def _departures(config: RunConfig, tally: Tally, policy: int) -> dict[str, Departures]:
    if not (tally.memory and config.scenario.users_can_leave):
        return {}
    memory = tally.memory
    sums = memory.paired, memory.kept, memory.lost, memory.stay_sums, memory.stay_squares
    counts = (each[policy].tolist() for each in sums)
    return {
        name: Departures(users=users, kept=kept, lost=lost, stay=(total, squares))
        for name, users, kept, lost, total, squares in zip(config.persona_names, *counts, strict=True)
        if users
    }


def _by_user(config: RunConfig, totals: UserTotals, policy: int) -> tuple[Floats, Floats]:
    """Each user's reward per tip, and 1 if they stayed or else 0. NaN where it is not known."""
    n_rounds = config.n_rounds
    rewards = config.scenario.rewards.values @ totals.scaled_bands(n_rounds)[policy] / n_rounds
    stayed = 1.0 if totals.stayed is None else totals.stayed[policy]
    return (
        np.where(totals.complete(n_rounds)[policy], rewards, np.nan),
        np.where(totals.n_failures(n_rounds)[policy] == 0, stayed, np.nan),
    )


def _over_users(config: RunConfig, totals: UserTotals, policy: int) -> tuple[Estimate, Staying]:
    """A mean over the tips shown would rise when unhappy users leave. In this one they keep their weight."""
    rewards, stayed = (each[~np.isnan(each)] for each in _by_user(config, totals, policy))
    error = float(rewards.std(ddof=1)) / len(rewards) ** 0.5 if len(rewards) > 1 else None
    return (
        Estimate(len(rewards), float(rewards.mean()), error),
        Staying(users=len(stayed), share=stayed.mean()),
    )


def _trace(config: RunConfig, canary: UserTotals, policy: int) -> CanaryTrace:
    users = len(canary.persona)
    if config.policies[policy].is_local:
        return CanaryTrace(users=users, digest=_digest(canary.bands[policy].tolist()))
    rewards, stayed = (
        tuple(None if math.isnan(value) else value for value in each.round(6).tolist())
        for each in _by_user(config, canary, policy)
    )
    return CanaryTrace(users=users, rewards=rewards, stayed=stayed if config.scenario.users_can_leave else ())


def _digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:16]
