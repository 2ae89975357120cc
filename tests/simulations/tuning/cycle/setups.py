from dataclasses import dataclass, field

from policies.algorithms.catalog import BUILT_IN
from simulations.records.scenario import Persona, Preferences
from simulations.scenarios.shipped import shipped_scenarios
from simulations.tuning.cycle.config import CycleConfig
from simulations.tuning.cycle.records import Edit, Proposal
from simulations.tuning.cycle.rule_subject import RuleSubject
from simulations.tuning.cycle.search import StatisticalProposer
from simulations.tuning.cycle.steps import run_cycle

DEFAULT = shipped_scenarios()["default"]


def scenario_of(**personas):
    """Each persona is its coefficients for doing a tip."""
    people = tuple(Persona(name=name, preferences=Preferences(done=done)) for name, done in personas.items())
    return DEFAULT.model_copy(update={"personas": people})


PLANTED = scenario_of(everyone={"bias": 0.5, "evening*overdue": -2.0})
PLANTED_RULE = "from 18:00, avoid overdue tasks"


def config_of(policy="random", rules=(), scenario=PLANTED, n_users=200, **fields):
    sizes = dict.fromkeys(("n_training_users", "n_validation_users", "n_report_users"), n_users)
    return CycleConfig(
        policy=BUILT_IN[policy].with_lines(rules), scenario=scenario, **(sizes if n_users else {}), **fields
    )


def tuned(config, proposer=None, subject=None):
    return run_cycle(
        config, subject or RuleSubject(config.policy), proposer or StatisticalProposer(config.policy)
    )


def add(rule):
    return Edit(kind="add", rule=rule)


@dataclass
class Scripted:
    proposal: Proposal
    shown: list = field(default_factory=list)

    def propose(self, evidence):
        self.shown.append(evidence)
        return self.proposal


def adding(*rules):
    return Scripted(Proposal(edits=tuple(map(add, rules))))
