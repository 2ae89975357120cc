from dataclasses import dataclass, field

import numpy as np

from policies.algorithms.catalog import BUILT_IN
from simulations.engine.loop import Simulation
from simulations.engine.rule_judge import RuleJudge
from simulations.engine.tally import tally
from simulations.engine.world import World
from simulations.records.config import RunConfig
from simulations.records.scenario import Persona, Preferences
from simulations.scenarios.shipped import shipped_scenarios
from simulations.stats.comparison import compare
from simulations.tuning.cycle.config import CycleConfig
from simulations.tuning.cycle.records import Edit, Proposal
from simulations.tuning.cycle.rule_subject import RuleSubject
from simulations.tuning.cycle.search import StatisticalProposer
from tests.harness.cycles import run_cycle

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
        config,
        subject or RuleSubject(config.policy, features=config.scenario.feature_list),
        proposer or StatisticalProposer(config.policy),
    )


def run_on_a_new_seed(config, outcome):
    """The tuned policy against its base, in an ordinary run."""
    challenger = config.policy.with_lines(outcome.after).model_copy(update={"name": "tuned"})
    run = RunConfig(
        **config.model_dump(include={"n_rounds", "tasks_per_round", "scenario", "engine_version"}),
        n_users=4000,
        seed=config.seed + 1000,
        min_effect=0,
        policies=(config.policy, challenger),
    )
    world = World(run.scenario, run.seed, np.arange(run.n_users), run.n_rounds, run.tasks_per_round)
    simulation = Simulation(world, RuleJudge(world), {spec.name: spec.build() for spec in run.policies})
    simulation.advance()
    return compare(run, tally(simulation)[0], 1)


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
