"""An edited playbook against the present one, compared as any run compares, and the test of the result."""

from oo_admin.figures import signed
from policies.algorithms.arrays import Ints
from simulations.engine.loop import Simulation
from simulations.engine.rule_judge import RuleJudge
from simulations.engine.tally import tally
from simulations.records.config import RunConfig
from simulations.records.result import Comparison
from simulations.records.totals import Tally
from simulations.stats.comparison import compare
from simulations.stats.verdict import listed, may_agree_by_luck, users_lost
from simulations.tuning.cycle.config import CycleConfig
from simulations.tuning.cycle.interfaces import Subject
from simulations.tuning.cycle.records import Playbook


def play_paired(config: CycleConfig, subject: Subject, playbook: Playbook, users: Ints) -> Tally:
    world = config.world(users)
    sides = zip(_names(config), (subject.playbook, playbook), strict=True)
    policies = {name: subject.player(rules, world, exploring=False).policy for name, rules in sides}
    simulation = Simulation(world, RuleJudge(world), policies)
    simulation.advance()
    return tally(simulation)[0]


def comparison_of(config: CycleConfig, sums: Tally) -> Comparison:
    run = RunConfig(
        n_users=int(sums.users.sum()),
        n_rounds=config.n_rounds,
        tasks_per_round=config.tasks_per_round,
        seed=config.seed,
        min_effect=0,
        policies=tuple(config.policy.model_copy(update={"name": name}) for name in _names(config)),
        scenario=config.scenario,
        engine_version=config.engine_version,
    )
    return compare(run, sums, 1)


def objection(comparison: Comparison) -> str | None:
    """Why the gate stays shut, as a clause. None lets the edits through."""
    if comparison.interval is None:
        everyone = comparison.users + comparison.affected_users
        return f"decisions failed for {comparison.affected_users:,} of {everyone:,} users"
    if lost := loss_of_users(comparison):
        return lost
    if comparison.interval[0] <= 0:
        return f"the difference was {in_words(comparison)}, which is not clearly above zero"
    if may_agree_by_luck(comparison):
        return f"all {comparison.users} users gained the same, and so few may agree by luck"
    if harmed := [f"“{name}”" for name in comparison.harmed_personas]:
        return f"the difference was {in_words(comparison)}, but with harm to {listed(harmed)}"
    return None


def loss_of_users(comparison: Comparison) -> str | None:
    """As a clause, if retention is measurably worse, among all users or for a persona."""
    if comparison.loses_users:
        loss = users_lost(comparison)
    elif leaving := [f"“{each.persona}”" for each in comparison.personas if each.loses_users]:
        loss = f"loses more users among {listed(leaving)}"
    else:
        return None
    return f"the edited playbook {loss}, for {in_words(comparison)}"


def in_words(comparison: Comparison) -> str:
    assert comparison.difference is not None
    assert comparison.interval is not None
    low, high = comparison.interval
    return f"{signed(comparison.difference)} reward per tip ({signed(low)} to {signed(high)})"


def _names(config: CycleConfig) -> tuple[str, str]:
    return config.policy.name, f"{config.policy.name}@tuned"
