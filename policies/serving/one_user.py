"""A policy for one user, on the code that simulation runs for many. Its state travels as bytes."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from policies.algorithms.arrays import Floats, pack_arrays
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.installed import PluginError
from policies.algorithms.interface import Policy
from policies.algorithms.playbook import narrow
from policies.algorithms.trained import resemblance
from policies.algorithms.undated import undated_policy, undated_rules
from policies.serving.inputs import WEEKDAY, Inputs, needs_of, once_for_each
from policies.serving.stored_arrays import from_bytes


@dataclass(frozen=True)
class UserChoice:
    position: int
    score: float
    propensity: float | None


def choose(spec: PolicySpec, stored: bytes, inputs: Inputs) -> UserChoice:
    policy, situation = _build(spec, inputs), inputs.situation(needs_of(spec))
    state = from_bytes(stored) or policy.start(1)
    choice = policy.choose(state, situation, np.ones((len(inputs.tasks), 1), bool), _noise)
    score, propensity = float(choice.score[0]), float(choice.propensity[0])
    if not (choice.ok[0] and math.isfinite(score)):
        raise PluginError(f"{spec.name} failed to choose a tip.")
    return UserChoice(int(choice.position[0]), score, None if math.isnan(propensity) else propensity)


def learn(spec: PolicySpec, stored: bytes, rewards: Sequence[tuple[Inputs, float]]) -> bytes:
    """From each of the `rewards` in turn, with the one tip that it was given for."""
    state, policies, needs = from_bytes(stored), {}, needs_of(spec)
    for shown, reward in rewards:
        if (undated := WEEKDAY not in shown.context) not in policies:
            policies[undated] = _build(spec, shown)
        policy = policies[undated]
        state = state or policy.start(1)
        situation = shown.situation(needs)
        if not policy.learn(state, situation, np.zeros(1, int), np.array([reward]), np.ones(1, bool))[0]:
            raise PluginError(f"{spec.name} failed to learn from the reward.")
    return pack_arrays(state)


def allowed(spec: PolicySpec, inputs: Inputs) -> list[int]:
    """The positions of the tasks that the policy's playbook leaves."""
    everything = np.ones((len(inputs.tasks), 1), bool)
    rules = spec.playbook if WEEKDAY in inputs.context else undated_rules(spec)
    left = narrow(rules, inputs.situation(needs_of(spec)), everything)
    return [int(position) for position in np.flatnonzero(left)]


def weights(spec: PolicySpec, stored: bytes) -> list[float]:
    """In the order of `spec.feature_names`. Empty for an algorithm that keeps none."""
    state = from_bytes(stored) or spec.build().start(1)
    return [float(weight) for weight in state["weights"][:, 0]] if "weights" in state else []


def _build(spec: PolicySpec, inputs: Inputs) -> Policy:
    if WEEKDAY not in inputs.context:
        return undated_policy(spec)
    # A plug-in's object might not bear being used by several threads.
    return _shared(spec) if spec.has_built_in_algorithm else spec.build()


_shared = once_for_each(PolicySpec.build)


def _noise(n: int) -> Floats:
    """Uniform on (0, 1). From the system, since forked web processes would share a generator's sequence."""
    bits = np.frombuffer(os.urandom(8 * n), np.uint64).reshape(n, 1) >> 12
    return (bits + 0.5) / 2**52


def kinds_resembled(spec: PolicySpec, stored: bytes) -> list[tuple[str, str, float]]:
    """For a trained policy: each kind's label, its taste and its probability, the likeliest first."""
    if spec.prior is None:
        return []
    shares = resemblance(spec.prior, from_bytes(stored) or spec.build().start(1))[:, 0].tolist()
    kinds = [
        (f"Kind {number}", kind.description, share)
        for number, (kind, share) in enumerate(zip(spec.prior.kinds, shares, strict=True), 1)
    ]
    if spec.parameters.get("widening"):
        kinds.append(("None of them", "Unlike the users that it was trained on.", max(0.0, 1 - sum(shares))))
    return sorted(kinds, key=lambda kind: -kind[2])
