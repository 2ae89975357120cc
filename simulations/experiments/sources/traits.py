"""What can be seen of a simulated visitor, and what that says of their hidden persona.

A persona's chances of each trait follow from its coefficients, so any scenario has traits. Given the persona,
traits are independent of each other and of the visit, which makes the posterior over personas exact.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb

import numpy as np

from oo_admin.tables.names import match_key
from policies.algorithms.arrays import Floats, Ints
from policies.algorithms.terms import EVENING_STARTS, FRESH_DAYS, MORNING_ENDS
from simulations.engine.draws import Draws
from simulations.engine.rule_judge import Tastes
from simulations.engine.world import World
from simulations.experiments.core.columns import Column
from simulations.experiments.core.encoding import MAX_CATEGORIES
from simulations.experiments.sources.declared import known_beforehand
from simulations.records.scenario import Scenario

HISTORY = 20
_URGENT_FROM = 3

_OF_TASKS = {
    "urgent_done": f"How many of the visitor's last {HISTORY} finished tasks had priority 3 or 4.",
    "overdue_done": f"How many of the visitor's last {HISTORY} finished tasks were overdue.",
    "fresh_done": f"How many of the visitor's last {HISTORY} finished tasks were under two days old.",
}
_OF_A_CATALOGUE = {"last_action": "The action of the catalogue that the visitor last carried out."}
_OF_ANY = {
    "last_active": "When the visitor last finished a task: morning, afternoon or evening.",
    "device": "Phone or desktop. It has no bearing on anything, so a segment that uses it is noise.",
}
_TIMES = ("morning", "afternoon", "evening")
_DEVICES = {"phone": 0.6, "desktop": 0.4}
_MOMENTS, _TASKS_PER_MOMENT = 2_000, 8


def covariate_meanings(scenario: Scenario) -> dict[str, str]:
    """Every covariate of the scenario's visitors, with what it tells."""
    meanings = _traits_of(scenario)
    for name, feature in known_beforehand(scenario).items():
        when = ", at the visit’s first tip" if feature.of == "context" else ""
        meanings[name] = f"{feature.in_words.capitalize()}{when}. {feature.description}".strip()
    return meanings


def covariate_width(scenario: Scenario) -> int:
    """At most how many features the covariates become in a fit."""
    levels = {"last_action": len(scenario.actions), "last_active": len(_TIMES), "device": len(_DEVICES)}
    counts = [levels.get(name, 1) for name in _traits_of(scenario)]
    counts += [len(feature.level_names) or 1 for feature in known_beforehand(scenario).values()]
    return sum(min(count, MAX_CATEGORIES) for count in counts)


def _traits_of(scenario: Scenario) -> dict[str, str]:
    """A trait gives way to a declared covariate of its name."""
    taken = set(map(match_key, known_beforehand(scenario)))
    traits = (_OF_A_CATALOGUE if scenario.actions else _OF_TASKS) | _OF_ANY
    return {name: meaning for name, meaning in traits.items() if match_key(name) not in taken}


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
        tables: dict[str, tuple[tuple[object, ...], Floats]] = {
            "last_active": (_TIMES, times),
            "device": (tuple(_DEVICES), devices),
        }
        if scenario.actions:
            tables["last_action"] = (scenario.titles[0], kinds / kinds.sum(axis=1, keepdims=True))
        else:
            for name, share in zip(_OF_TASKS, kinds.T, strict=True):
                tables[name] = (tuple(range(HISTORY + 1)), _binomial(share))
        self._traits = [_Trait(name, *tables[name]) for name in _traits_of(scenario)]

    def draw(self, world: World) -> list[Ints]:
        """For each trait, indexes into its values: [user]."""
        luck = Draws(world.seed, "traits", world.users).uniform(0, len(self._traits))
        edges = (trait.chances.cumsum(axis=1)[world.personas, :-1].T for trait in self._traits)
        return [(edge < drawn).sum(axis=0) for edge, drawn in zip(edges, luck, strict=True)]

    def as_covariates(self, drawn: Sequence[Ints]) -> dict[str, Column]:
        pairs = zip(self._traits, drawn, strict=True)
        return {trait.name: np.array(trait.values)[index] for trait, index in pairs}

    def posterior(self, drawn: Sequence[Ints], others: Sequence[Floats] = ()) -> Floats:
        """The chance of each persona [persona, user], given the traits and the likelihoods of `others`."""
        likelihoods = [trait.chances[:, index] for trait, index in zip(self._traits, drawn, strict=True)]
        joint = self._shares[:, np.newaxis] * np.prod([*likelihoods, *others], axis=0)
        posterior: Floats = joint / joint.sum(axis=0)
        return posterior


def _habits(scenario: Scenario) -> tuple[Floats, Floats]:
    """Shares of what each persona finishes: by kind or action [persona, kind], and by [persona, time]."""
    seen = World(scenario, 0, np.arange(_MOMENTS), 1, _TASKS_PER_MOMENT).scene(0).situation
    kinds = (seen.priority >= _URGENT_FROM, seen.overdue, seen.age_days < FRESH_DAYS)
    time = np.digitize(seen.hour, (MORNING_ENDS, EVENING_STARTS))
    typical = np.zeros((len(scenario.terms), _MOMENTS), np.float32)
    by_kind, by_time = [], []
    for persona in range(len(scenario.personas)):
        # The floor gives habits even to a persona who never finishes anything.
        done = Tastes(scenario, np.full(_MOMENTS, persona), typical).forecast(seen).done.astype(float) + 1e-6
        done /= done.sum()
        by_kind.append(done.sum(axis=1) if scenario.actions else [done[kind].sum() for kind in kinds])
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
