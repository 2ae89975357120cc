"""What an attempt met in each round. Where that follows from its picks, they are played again."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.interface import Choice, Noise, State
from policies.algorithms.memory import Recalling
from policies.algorithms.situation import Situation
from simulations.engine.loop import Simulation
from simulations.engine.rule_judge import RuleJudge
from simulations.records.events import MISSING, NO_TIP
from simulations.tuning.cycle.config import CycleConfig

_FACTS = ("hour", "weekday", "priority", "overdue", "age_days", "offered")


def situations_met(config: CycleConfig, users: Ints, attempt: int, position: Ints) -> list[Situation]:
    """By round. `attempt` counts from 0, and `position` has its picks: [round, user]."""
    world = config.world(users, sample=attempt + 1)
    if not (config.scenario.remembers or config.policy.remembered):
        return [world.scene(round_).situation for round_ in range(config.n_rounds)]
    script = _Script(position)
    Simulation(world, RuleJudge(world), {config.policy.name: Recalling(script)}).advance()
    return script.met


def side_by_side(situations: Sequence[Situation]) -> Situation:
    """As one situation, with the users of each in turn."""
    first = situations[0]
    facts: dict[str, Any] = {
        name: np.hstack([getattr(each, name) for each in situations]) for name in _held(first)
    }
    features = {name: np.hstack([each.features[name] for each in situations]) for name in first.features}
    return replace(first, **facts, features=features, tip_names=None)


def part_of(situation: Situation, users: slice) -> Situation:
    facts = {name: getattr(situation, name)[..., users] for name in _held(situation)}
    features = {name: each[..., users] for name, each in situation.features.items()}
    return replace(situation, **facts, features=features)


def _held(situation: Situation) -> list[str]:
    return [name for name in _FACTS if getattr(situation, name) is not None]


@dataclass(frozen=True)
class _Script:
    position: Ints
    met: list[Situation] = field(default_factory=list)

    def start(self, n_users: int) -> State:
        return {}

    def choose(self, state: State, situation: Situation, eligible: Bools, noise: Noise) -> Choice:
        position = self.position[len(self.met)]
        self.met.append(situation)
        unknown = np.full(len(position), np.nan)
        return Choice(position * (position < NO_TIP), unknown, unknown, position != MISSING)

    def learn(self, state: State, situation: Situation, position: Ints, reward: Floats, ok: Bools) -> Bools:
        return ok
