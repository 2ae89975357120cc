"""A policy for one user, on the code that simulation runs for many. Its state travels as bytes."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from policies.algorithms.arrays import Floats
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.installed import PluginError
from policies.algorithms.interface import Policy, State
from policies.algorithms.playbook import narrow
from policies.algorithms.situation import Situation
from policies.algorithms.undated import undated_policy, undated_rules
from policies.serving.wire import RewardFeatures, Task


@dataclass(frozen=True)
class UserChoice:
    position: int
    score: float
    propensity: float | None


def choose(
    spec: PolicySpec, stored: bytes, tasks: Sequence[Task], hour: int, weekday: int | None
) -> UserChoice:
    policy = _build(spec, weekday)
    # Seeded for each decision, since forked web processes would share one generator's sequence.
    generator = np.random.default_rng()

    def noise(n: int) -> Floats:
        return generator.uniform(np.finfo(float).tiny, 1, (n, 1))

    state = _unpack(stored) or policy.start(1)
    choice = policy.choose(state, _situation(tasks, hour, weekday), np.ones((len(tasks), 1), bool), noise)
    score, propensity = float(choice.score[0]), float(choice.propensity[0])
    if not (choice.ok[0] and math.isfinite(score)):
        raise PluginError(f"{spec.name} failed to choose a tip.")
    return UserChoice(int(choice.position[0]), score, None if math.isnan(propensity) else propensity)


def learn(spec: PolicySpec, stored: bytes, rewards: Sequence[tuple[RewardFeatures, float]]) -> bytes:
    """From each of the `rewards` in turn."""
    state, policies = _unpack(stored), {}
    for features, reward in rewards:
        weekday = features.day_of_week
        if (undated := weekday is None) not in policies:
            policies[undated] = _build(spec, weekday)
        policy = policies[undated]
        state = state or policy.start(1)
        situation = _situation([features], features.hour_of_day, weekday)
        if not policy.learn(state, situation, np.zeros(1, int), np.array([reward]), np.ones(1, bool))[0]:
            raise PluginError(f"{spec.name} failed to learn from the reward.")
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, **state)
    return packed.getvalue()


def allowed(spec: PolicySpec, tasks: Sequence[Task], hour: int, weekday: int | None) -> list[int]:
    """The positions of the tasks that the policy's playbook leaves."""
    everything = np.ones((len(tasks), 1), bool)
    rules = undated_rules(spec) if weekday is None else spec.playbook
    left = narrow(rules, _situation(tasks, hour, weekday), everything)
    return [int(position) for position in np.flatnonzero(left)]


def weights(spec: PolicySpec, stored: bytes) -> list[float]:
    """In the order of `spec.feature_names`. Empty for an algorithm that keeps none."""
    state = _unpack(stored) or spec.build().start(1)
    return [float(weight) for weight in state["weights"][:, 0]] if "weights" in state else []


def _build(spec: PolicySpec, weekday: int | None) -> Policy:
    return undated_policy(spec) if weekday is None else spec.build()


def _situation(tasks: Sequence[Task], hour: int, weekday: int | None) -> Situation:
    return Situation(
        hour=np.array([hour]),
        weekday=np.array([weekday or 0]),
        priority=np.array([[task.priority] for task in tasks]),
        overdue=np.array([[task.is_overdue] for task in tasks]),
        age_days=np.array([[task.task_age_days] for task in tasks]),
    )


def _unpack(stored: bytes) -> State:
    if not stored:
        return {}
    with np.load(io.BytesIO(stored)) as arrays:
        return dict(arrays)
