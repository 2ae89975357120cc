"""From a night's runs to its findings, before any other night is looked at."""

import hashlib
import json
from typing import Any

import numpy as np

from policies.algorithms.arrays import Floats, Ints
from simulations.nightly.findings import CanaryTrace, Findings, Noise, PersonaReading, Reading, Setup
from simulations.nightly.plan import CONTROL_COPY
from simulations.records.config import RunConfig
from simulations.records.result import Verdict
from simulations.records.totals import Tally
from simulations.stats.comparison import paired_estimate
from simulations.stats.estimate import Estimate


def measure(config: RunConfig, tally: Tally, verdict: Verdict, canary: Ints | None) -> Findings:
    """Of a valid run. `canary` counts the canary's decisions by [policy, band, user], if it finished."""
    values = config.scenario.rewards.values / config.n_rounds
    comparisons = {each.challenger: each for each in verdict.comparisons}
    history_is_remote = config.history_rounds > 0 and not config.policies[0].is_local
    readings = []
    for index, spec in enumerate(config.policies):
        if spec.name in config.controls:
            continue
        own = Estimate.from_counts(
            int(tally.own_users[index].sum()),
            tally.own_sums[index].sum(axis=0),
            tally.own_products[index].sum(axis=0),
            values,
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
                harmed=tuple(versus.harmed_personas) if versus else (),
                personas=_personas(config, tally, index, values) if versus else {},
                canary=None if canary is None else _trace(config, canary[index], spec.is_local),
                **(versus.model_dump(include={"outcome", "difference", "interval"}) if versus else {}),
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


def _trace(config: RunConfig, bands: Ints, is_local: bool) -> CanaryTrace:
    users = bands.shape[1]
    if is_local:
        return CanaryTrace(users=users, digest=_digest(bands.tolist()))
    rewards = np.round(config.scenario.rewards.values @ bands / config.n_rounds, 6).tolist()
    complete = bands.sum(axis=0) == config.n_rounds
    return CanaryTrace(
        users=users,
        rewards=tuple(each if whole else None for each, whole in zip(rewards, complete, strict=True)),
    )


def _digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:16]
