"""Playing an episode: the first user of a seed's world, under the rule judge.

Another `sample` meets the same user and tasks with other luck.
"""

from collections.abc import Sequence

import numpy as np

from oo_admin.text import storable
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.interface import Policy
from simulations.engine.loop import Simulation
from simulations.engine.rule_judge import RuleJudge
from simulations.engine.world import World
from simulations.rollouts.plan import NoPlan, parse_plan
from simulations.rollouts.plan_policy import PlanPolicy
from simulations.rollouts.prompt import write_messages
from simulations.rollouts.records import Episode, EpisodeSettings, Message
from simulations.rollouts.trace import trace

__all__ = ["Episode", "EpisodeSettings", "failed_episode", "messages", "play", "play_policy"]


def messages(settings: EpisodeSettings, seed: int) -> tuple[Message, Message]:
    """The system message, then the user message."""
    world = _world(settings, seed)
    return write_messages(settings, [world.scene(round_).situation for round_ in range(world.n_rounds)])


def play(settings: EpisodeSettings, seed: int, completion: str, sample: int = 0) -> Episode:
    """Play the plan in `completion`. If it holds none, the episode has failed."""
    try:
        plan = parse_plan(completion, settings.n_rounds)
    except NoPlan as error:
        return failed_episode(settings, seed, str(error), completion, sample)
    episode = _play(
        settings, _world(settings, seed, sample), "plan", PlanPolicy(plan.positions), plan.positions
    )
    source = {"messages": messages(settings, seed), "completion": storable(completion)}
    return episode.model_copy(update={**source, "problems": plan.problems})


def play_policy(settings: EpisodeSettings, seed: int, spec: PolicySpec, sample: int = 0) -> Episode:
    """A local policy or the oracle in the same episode. Its picks become the episode's plan."""
    policy = None if spec.is_reference else spec.build()
    return _play(settings, _world(settings, seed, sample), spec.name, policy)


def failed_episode(
    settings: EpisodeSettings, seed: int, failure: str, completion: str | None = None, sample: int = 0
) -> Episode:
    """The record of a seed for which there is no plan to play."""
    return Episode(
        seed=seed,
        sample=sample,
        failure=storable(failure),
        goal_threshold=settings.goal_threshold,
        messages=messages(settings, seed),
        completion=None if completion is None else storable(completion),
    )


def _world(settings: EpisodeSettings, seed: int, sample: int = 0) -> World:
    return World(settings.scenario, seed, np.arange(1), settings.n_rounds, settings.tasks_per_round, sample)


def _play(
    settings: EpisodeSettings,
    world: World,
    name: str,
    policy: Policy | None,
    requested: Sequence[int | None] | None = None,
) -> Episode:
    simulation = Simulation(world, RuleJudge(world), {name: policy})
    simulation.advance()
    steps = trace(world, simulation.events, requested)
    complete = not any(step.no_op for step in steps)
    final_score = sum(step.action == "done" for step in steps) / len(steps)
    return Episode(
        seed=world.seed,
        sample=world.sample,
        complete=complete,
        goal_met=complete and final_score > settings.goal_threshold,
        goal_threshold=settings.goal_threshold,
        total_reward=steps[-1].running_total,
        earned_reward=round(sum(step.reward for step in steps if not step.no_op), 10),
        final_score=final_score,
        plan=tuple(step.requested for step in steps),
        steps=steps,
    )
