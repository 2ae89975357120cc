"""A local policy with a playbook of rules, as the thing that is tuned."""

from dataclasses import dataclass

from policies.algorithms.catalog import PolicySpec
from policies.algorithms.playbook import conflict
from policies.algorithms.rule_text import RuleError, parse_rule
from simulations.engine.world import World
from simulations.tuning.cycle.exploration import Exploring
from simulations.tuning.cycle.interfaces import Player
from simulations.tuning.cycle.records import Playbook


@dataclass(frozen=True)
class RuleSubject:
    spec: PolicySpec

    @property
    def playbook(self) -> Playbook:
        return self.spec.lines

    def player(self, playbook: Playbook, world: World, exploring: bool) -> Player:
        policy = self.spec.with_lines(playbook).build()
        return Player(Exploring(policy) if exploring else policy)

    def refusal(self, rule: str, others: Playbook) -> str | None:
        try:
            return conflict(parse_rule(rule), [parse_rule(other) for other in others])
        except RuleError as error:
            return str(error)
