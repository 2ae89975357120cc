"""A local policy with a playbook of rules, as the thing that is tuned."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from policies.algorithms.catalog import PolicySpec
from policies.algorithms.feature_list import DEFAULT_FEATURES, Feature
from policies.algorithms.memory import Recalling
from policies.algorithms.playbook import conflict
from policies.algorithms.rule_text import RuleError, parse_rule
from simulations.engine.world import World
from simulations.tuning.cycle.exploration import Exploring
from simulations.tuning.cycle.interfaces import Player
from simulations.tuning.cycle.records import Playbook


@dataclass(frozen=True)
class RuleSubject:
    spec: PolicySpec
    # The scenario's whole list. Where the policy declares one of them itself, that declaration holds.
    features: Mapping[str, Feature] = field(default_factory=DEFAULT_FEATURES.copy, kw_only=True)

    @property
    def playbook(self) -> Playbook:
        return self.spec.lines

    def player(self, playbook: Playbook, world: World, exploring: bool) -> Player:
        policy = self.spec.with_lines(playbook).build()
        if not exploring:
            return Player(policy)
        return Player(Recalling(Exploring(policy)) if isinstance(policy, Recalling) else Exploring(policy))

    def refusal(self, rule: str, others: Playbook) -> str | None:
        try:
            parsed, features = parse_rule(rule), {**self.features, **self.spec.features}
            return parsed.misfit(features) or conflict(parsed, [parse_rule(other) for other in others])
        except RuleError as error:
            return str(error)
