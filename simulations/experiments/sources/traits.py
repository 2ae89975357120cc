"""What can be seen of a simulated visitor, and what that says of their hidden persona.

A persona's chances of each trait follow from its coefficients, so any scenario has traits. Given the persona,
traits are independent of each other and of the visit, which makes the posterior over personas exact.
"""

from dataclasses import dataclass
from math import comb

import numpy as np

from policies.algorithms.arrays import Floats, Ints
from policies.algorithms.terms import EVENING_STARTS, FRESH_DAYS, MORNING_ENDS
from simulations.engine.draws import Draws
from simulations.engine.rule_judge import Tastes
from simulations.engine.world import World
from simulations.experiments.core.columns import Column
from simulations.records.scenario import Scenario

HISTORY = 20
_URGENT_FROM = 3

TRAITS = {
    "urgent_done": f"How many of the visitor's last {HISTORY} finished tasks had priority 3 or 4.",
    "overdue_done": f"How many of the visitor's last {HISTORY} finished tasks were overdue.",
    "fresh_done": f"How many of the visitor's last {HISTORY} finished tasks were under two days old.",
    "last_active": "When the visitor last finished a task: morning, afternoon or evening.",
    "device": "Phone or desktop. It has no bearing on anything, so a segment that uses it is noise.",
}
_TIMES = ("morning", "afternoon", "evening")
_DEVICES = {"phone": 0.6, "desktop": 0.4}
_MOMENTS, _TASKS_PER_MOMENT = 2_000, 8


@dataclass(frozen=True)
class _Trait:
    name: str
    values: tuple[object, ...]
    chances: Floats  # [persona, value]


class Traits:
    def __init__(self, scenario: Scenario) -> None:
        self._shares = np.array(scenario.shares)
        kinds, times = _habits(scenario)
        devices = np.tile(list(_DEVICES.values()), (len(times), 1))
        tables = [
            *((tuple(range(HISTORY + 1)), _binomial(share)) for share in kinds.T),
            (_TIMES, times),
            (tuple(_DEVICES), devices),
        ]
        self._traits = [_Trait(name, *table) for name, table in zip(TRAITS, tables, strict=True)]

    def draw(self, world: World) -> Ints:
        """Indexes into each trait's values: [trait, user]."""
        luck = Draws(world.seed, "traits", world.users).uniform(0, len(self._traits))
        edges = (trait.chances.cumsum(axis=1)[world.personas, :-1].T for trait in self._traits)
        return np.stack([(edge < drawn).sum(axis=0) for edge, drawn in zip(edges, luck, strict=True)])

    def as_covariates(self, drawn: Ints) -> dict[str, Column]:
        pairs = zip(self._traits, drawn, strict=True)
        return {trait.name: np.array(trait.values)[index] for trait, index in pairs}

    def posterior(self, drawn: Ints) -> Floats:
        """The probability of each persona, given the traits [trait, user]: [persona, user]."""
        likelihoods = [trait.chances[:, index] for trait, index in zip(self._traits, drawn, strict=True)]
        joint = self._shares[:, np.newaxis] * np.prod(likelihoods, axis=0)
        posterior: Floats = joint / joint.sum(axis=0)
        return posterior


def _habits(scenario: Scenario) -> tuple[Floats, Floats]:
    """Shares of the tasks that each persona finishes: by kind [persona, kind] and time [persona, time]."""
    seen = World(scenario, 0, np.arange(_MOMENTS), 1, _TASKS_PER_MOMENT).scene(0).situation
    kinds = (seen.priority >= _URGENT_FROM, seen.overdue, seen.age_days < FRESH_DAYS)
    time = np.digitize(seen.hour, (MORNING_ENDS, EVENING_STARTS))
    typical = np.zeros((len(scenario.terms), _MOMENTS), np.float32)
    by_kind, by_time = [], []
    for persona in range(len(scenario.personas)):
        # The floor gives habits even to a persona who never finishes anything.
        done = Tastes(scenario, np.full(_MOMENTS, persona), typical).forecast(seen).done.astype(float) + 1e-6
        done /= done.sum()
        by_kind.append([done[kind].sum() for kind in kinds])
        by_time.append(np.bincount(time, done.sum(axis=0), len(_TIMES)))
    # Rounded, so that the last bits of a processor's `tanh` do not reach the draws.
    times = np.round(by_time, 3)
    return np.round(by_kind, 3), times / times.sum(axis=1, keepdims=True)


def _binomial(share: Floats) -> Floats:
    """From [persona] to the chance of each count out of `HISTORY`: [persona, count]."""
    counts = np.arange(HISTORY + 1)
    ways = np.array([comb(HISTORY, count) for count in counts])
    chances: Floats = ways * np.power.outer(share, counts) * np.power.outer(1 - share, HISTORY - counts)
    return chances
