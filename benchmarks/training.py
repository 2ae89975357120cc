"""Trained policies: what a prior is worth beside Vowpal Wabbit, and the memory that training takes."""

import json
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from benchmarks.bench import Bench, oo_admin, query
from benchmarks.processes import Finished, measure
from benchmarks.report import Row
from benchmarks.speed import RIVALS_PYTHON
from policies.algorithms.catalog import BUILT_IN, LATER_BUILT_IN, PolicySpec
from simulations.engine import ENGINE_VERSION
from simulations.engine.loop import Simulation
from simulations.records.config import RunConfig
from simulations.scenarios.shipped import shipped_scenarios

_TRAINING_SEED, _SEED = 9001, 9002
_LOGGER, _LOGGED_TIPS, _TIPS = "egreedy-v1", 50, (20, 100)


def gap_closed(bench: Bench) -> Iterator[Row]:
    """The share of the gap in expected reward from `random` to `oracle`, on `default`."""
    n_users = max(bench.size(2_000), 60)
    spec, _ = _trained(bench, "for-quality", n_users)
    greedy = spec.model_copy(
        update={"name": "trained, ε = 0", "parameters": spec.parameters | {"epsilon": 0}}
    )
    ours = (
        BUILT_IN[_LOGGER],
        BUILT_IN["linucb-v1"],
        LATER_BUILT_IN["linucb-intercept"],
        LATER_BUILT_IN["linucb-forgetful"],
        spec,
        greedy,
    )
    played = _played(ours, _SEED, n_users, max(_TIPS))
    names = [each.name.replace(spec.name, "trained") for each in ours]
    regrets = dict(zip(names, played.regret.sum(axis=2, dtype=float), strict=True))

    arrays = _arrays(spec, _played([BUILT_IN[_LOGGER]], _TRAINING_SEED, n_users, _LOGGED_TIPS), played)
    np.savez(path := bench.scratch / "pooled.npz", **arrays)
    rival = measure([str(RIVALS_PYTHON), "-m", "benchmarks.pooled_rival", str(path)], os.environ)
    regrets |= dict(map(json.loads, rival.output.splitlines()))

    at_random = arrays["regrets"].mean(axis=2).sum(axis=1)
    for name, regret in regrets.items():
        shares = (
            f"{1 - np.sum(regret[:tips]) / at_random[:tips].sum():.1%} over {tips} tips" for tips in _TIPS
        )
        yield Row(f"gap closed by {name}", ", ".join(shares))


def memory(bench: Bench) -> Iterator[Row]:
    """Whole `oo-admin policy train --run` processes."""
    sizes = [max(bench.size(each), 60) for each in (20_000, 200_000)]
    (_, small), (_, large) = (_trained(bench, f"for-memory-{n}", size) for n, size in enumerate(sizes))
    yield Row(
        f"training on {sizes[1]:,} users × {_LOGGED_TIPS} tips",
        f"{large.peak_mb:.0f} MB and {large.seconds:.0f} s: {large.peak_mb / small.peak_mb:.2f}× the memory "
        f"and {large.seconds / small.seconds:.2f}× the time of {sizes[0]:,} users",
        "under 1 GB",
        large.peak_mb < 1000,
    )


def _trained(bench: Bench, name: str, n_users: int) -> tuple[PolicySpec, Finished]:
    size = f"--n-users={n_users}", f"--n-rounds={_LOGGED_TIPS}", f"--seed={_TRAINING_SEED}"
    run_id = oo_admin(bench.home, "simulate", *size, "--policies", _LOGGER).output.split()[-1]
    process = oo_admin(bench.home, "policy", "train", name, f"--run={run_id}")
    definition = query(bench.home, "SELECT definition FROM policies_policyversion WHERE name = ?", name)
    return PolicySpec.model_validate_json(definition), process


def _played(policies: Sequence[PolicySpec], seed: int, n_users: int, n_rounds: int) -> Simulation:
    config = RunConfig(
        n_users=n_users,
        n_rounds=n_rounds,
        tasks_per_round=8,
        seed=seed,
        min_effect=0,
        policies=tuple(policies),
        scenario=shipped_scenarios()["default"],
        engine_version=ENGINE_VERSION,
    )
    simulation = Simulation.of(config, np.arange(n_users))
    simulation.advance()
    return simulation


def _arrays(spec: PolicySpec, logged: Simulation, played: Simulation) -> dict[str, Any]:
    """The log, and what every candidate would give the new users. Each starts with [round, user]."""
    table, encoder = played.world.scenario.rewards, spec.encoder
    assert encoder

    def terms(simulation: Simulation) -> Any:
        scenes = map(simulation.world.scene, range(simulation.world.n_rounds))
        return np.array([encoder.encode(scene.situation).values().T.astype(np.float32) for scene in scenes])

    rewards, regrets = [], []
    for scene in map(played.world.scene, range(played.world.n_rounds)):
        every = np.indices(scene.tasks.codes.shape, np.uint8)[0]
        reactions = played.judge.react(scene, every, np.ones(every.shape, bool))
        rewards.append(table.values[table.bands(reactions.action, reactions.dwell_ms)].T)
        expected = played.judge.expected_rewards(scene)
        assert expected is not None
        regrets.append((expected.max(axis=0) - expected).T)
    return {
        "epsilon": spec.parameters["epsilon"],
        "logged_terms": terms(logged),
        "logged_picks": logged.events.position[0],
        "logged_rewards": table.values[logged.events.band[0]],
        "logged_chances": logged.events.propensity[0],
        "terms": terms(played),
        "rewards": np.array(rewards),
        "regrets": np.array(regrets, float),
    }
