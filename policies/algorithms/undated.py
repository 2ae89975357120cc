"""A policy for a decision whose weekday is not known. Serving and the replay of its log share it."""

from dataclasses import asdict

from policies.algorithms.algorithm import Learner, LearningPolicy
from policies.algorithms.arrays import Floats
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.checked_policy import CheckedPolicy
from policies.algorithms.features import FEATURE_SETS, HOUR_TERMS, WEEKDAY_TERMS, FeatureSet
from policies.algorithms.interface import Policy
from policies.algorithms.playbook import Rule, following
from policies.algorithms.situation import Situation


class _OnAnAverageDay(FeatureSet):
    """The weekday's terms are zero, which is their mean over the week."""

    def _shared(self, situation: Situation) -> Floats:
        shared = super()._shared(situation)
        shared[len(HOUR_TERMS) :][: len(WEEKDAY_TERMS)] = 0
        return shared


def undated_policy(spec: PolicySpec) -> Policy:
    """It works on the same state as `spec.build()`."""
    rules = undated_rules(spec)
    if spec.feature_set and (feature_set := FEATURE_SETS[spec.feature_set]).weekday:
        algorithm = spec.configured_algorithm()
        if isinstance(algorithm, Learner):
            policy = LearningPolicy(algorithm, _OnAnAverageDay(**asdict(feature_set)))
            return following(rules, CheckedPolicy(policy, spec.algorithm))
    return spec.with_rules(rules).build()


def undated_rules(spec: PolicySpec) -> list[Rule]:
    return [rule for rule in spec.playbook if not rule.weekdays]
