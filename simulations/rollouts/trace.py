"""From an episode's events to its steps, with the charges that keep skipping from paying."""

from collections.abc import Sequence

from policies.algorithms.request_values import declared_context
from policies.algorithms.rewards import Action, RewardTable
from simulations.engine.world import World
from simulations.records.events import MISSING, Events
from simulations.rollouts.prompt import candidates
from simulations.rollouts.records import EpisodeRound

NO_OP = "no-op"
INCOMPLETE = "incomplete plan"


def trace(world: World, events: Events, requested: Sequence[int | None] | None) -> tuple[EpisodeRound, ...]:
    """The steps of the only policy and user. `requested` is the plan, if the policy had one."""
    table = world.scenario.rewards
    steps: list[EpisodeRound] = []
    total = 0.0
    for round_ in range(world.n_rounds):
        situation = world.scene(round_).situation
        band = int(events.band[0, round_, 0])
        no_op = band == MISSING
        position = None if no_op else int(events.position[0, round_, 0])
        asked = position if requested is None else requested[round_]
        if no_op:
            terms = _no_op_rewards(table, world.n_rounds, first=not any(step.no_op for step in steps))
        else:
            terms = {table.labels[band]: float(table.values[band])}
        reward = sum(terms.values())
        total = round(total + reward, 10)
        steps.append(
            EpisodeRound(
                round=round_,
                hour=int(situation.hour[0]),
                day_of_week=int(situation.weekday[0]),
                features=declared_context(situation, 0),
                requested=asked,
                position=position,
                tip=None if position is None else candidates(situation)[position],
                action=None if no_op else Action.of_band(band).label,
                dwell_ms=None if no_op else int(events.dwell_ms[0, round_, 0]),
                reward=reward,
                reward_terms=terms,
                running_total=total,
                clamped=not no_op and asked != position,
                no_op=no_op,
            )
        )
    return tuple(steps)


def _no_op_rewards(table: RewardTable, n_rounds: int, first: bool) -> dict[str, float]:
    """A no-op earns no more than the worst reaction, so skipping never beats picking.

    The first also costs the whole range of an episode's total, which puts the best incomplete episode
    below the worst complete one.
    """
    lowest = min(float(table.values.min()), 0.0)
    span = float(table.values.max()) - lowest or 1.0
    return {NO_OP: lowest, INCOMPLETE: -n_rounds * span} if first else {NO_OP: lowest}
