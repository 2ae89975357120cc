"""A scenario's users, as the requests that their app would send."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from policies.algorithms.feature_list import ACTION
from policies.algorithms.request_values import context_of, features_of_tasks
from policies.algorithms.rewards import Action
from simulations.engine.draws import Draws
from simulations.engine.rule_judge import RuleJudge
from simulations.engine.world import World
from simulations.records.scenario import Scenario

_AT_ONCE = 20


@dataclass(frozen=True)
class Visit:
    """The body of a request for a tip, and the reaction to each candidate's id. None ignores the tip."""

    request: dict[str, Any]
    reactions: dict[str, dict[str, Any]] | None


def simulated_users(
    scenario: Scenario, seed: int, n_users: int, n_rounds: int, tasks_per_round: int, unanswered: float
) -> Iterator[list[Visit]]:
    """Each user's visits, in order. They are the users of a run with this scenario and seed."""
    for first in range(0, n_users, _AT_ONCE):
        users = np.arange(first, min(first + _AT_ONCE, n_users))
        world = World(scenario, seed, users, n_rounds, tasks_per_round)
        judge = RuleJudge(world)
        rounds = [list(_visits(world, judge, round_, unanswered)) for round_ in range(n_rounds)]
        yield from map(list, zip(*rounds, strict=True))


def _visits(world: World, judge: RuleJudge, round_: int, unanswered: float) -> Iterator[Visit]:
    """One for each user."""
    scene = world.scene(round_)
    now, table = scene.situation, world.scenario.rewards
    every_pick = np.indices(now.priority.shape)[0]  # [candidate, user]
    judged = judge.react(scene, every_pick, np.ones(every_pick.shape, bool))
    rewards = table.values[table.bands(judged.action, judged.dwell_ms)]
    ignores = Draws(world.seed, "ignores", world.users).uniform(round_, 1)[0] < unanswered

    for user, index in enumerate(world.users):
        candidates, reactions = [], {}
        for position, features in enumerate(features_of_tasks(now, user)):
            tip_id, at = f"u{index}-r{round_}-t{position}", (position, user)
            if now.is_catalogue:
                # An action keeps its id, by which serving counts how often it was shown.
                tip_id = str(features[ACTION])
            candidates.append({"id": tip_id, "features": features})
            reactions[tip_id] = {
                "reward": float(rewards[at]),
                "action": Action(judged.action[at]).name.lower(),
                "dwell_ms": int(judged.dwell_ms[at]),
            }
        request = {
            "user_id": f"sim-{world.seed}-{index}",
            "context": context_of(now, user),
            "candidates": candidates,
        }
        yield Visit(request, None if ignores[user] else reactions)
