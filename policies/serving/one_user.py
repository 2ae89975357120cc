"""A policy for one user, on the code that simulation runs for many. Its state travels as bytes."""

import io
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from policies.algorithms.algorithm import Learner, LearningPolicy
from policies.algorithms.arrays import Floats
from policies.algorithms.catalog import PolicySpec, algorithm_named
from policies.algorithms.checked_policy import CheckedPolicy
from policies.algorithms.features import FEATURE_SETS, HOUR_TERMS, WEEKDAY_TERMS, Features, FeatureSet
from policies.algorithms.installed import PluginError
from policies.algorithms.interface import Policy, State
from policies.algorithms.playbook import Rule, following, narrow
from policies.algorithms.situation import Situation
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
    left = narrow(_rules(spec, weekday), _situation(tasks, hour, weekday), everything)
    return [int(position) for position in np.flatnonzero(left)]


def weights(spec: PolicySpec, stored: bytes) -> list[float]:
    """In the order of `spec.feature_names`. Empty for an algorithm that keeps none."""
    state = _unpack(stored) or spec.build().start(1)
    return [float(weight) for weight in state["weights"][:, 0]] if "weights" in state else []


class _OnAnAverageDay(FeatureSet):
    """The weekday's terms are zero, which is their mean over the week."""

    def encode(self, situation: Situation) -> Features:
        features = super().encode(situation)
        features.shared[len(HOUR_TERMS) :][: len(WEEKDAY_TERMS)] = 0
        return features


def _build(spec: PolicySpec, weekday: int | None) -> Policy:
    if weekday is not None:
        return spec.build()
    rules = _rules(spec, weekday)
    if spec.feature_set and (feature_set := FEATURE_SETS[spec.feature_set]).weekday:
        algorithm = algorithm_named(spec.algorithm).model_validate(spec.parameters)
        if isinstance(algorithm, Learner):
            policy = LearningPolicy(algorithm, _OnAnAverageDay(**asdict(feature_set)))
            return following(rules, CheckedPolicy(policy, spec.algorithm))
    return spec.with_rules(rules).build()


def _rules(spec: PolicySpec, weekday: int | None) -> list[Rule]:
    return [rule for rule in spec.playbook if weekday is not None or not rule.weekdays]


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
