"""The judge that follows the personas' coefficients. docs/scenarios.md gives the model and its limits."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.feature_list import DEFAULT_FEATURES
from policies.algorithms.rewards import MAX_DWELL_MS, Action
from policies.algorithms.situation import Situation
from policies.algorithms.terms import parse_term
from policies.algorithms.thompson import normals
from simulations.engine.draws import Draws
from simulations.engine.forecasts import dwell_ms, expected_reward, grid_sums, halved_log_odds, react
from simulations.engine.judge import Reactions
from simulations.engine.world import Scene, World
from simulations.records.scenario import TERM_GRID, TERMS, TIME_TERMS, Persona, Scenario

_TIMES = [parse_term(name, DEFAULT_FEATURES) for name in TIME_TERMS]
_FRESH = parse_term("fresh", DEFAULT_FEATURES)


@dataclass(frozen=True)
class Forecast:
    """How each user would react to each candidate. Each field is [candidate, user]."""

    done: Floats
    snooze: Floats  # dismiss takes the rest
    log_median_dwell_ms: Floats
    reward: Floats


class Tastes:
    """The preferences of a set of users, each of whom varies around a persona."""

    def __init__(self, scenario: Scenario, personas: Ints, deviations: Floats, later: bool = False) -> None:
        """`personas` [user] are indexes; `deviations` [`scenario.terms`, user] are in standard deviations."""

        def per_user(values: list[float] | list[Floats]) -> Floats:
            return np.ascontiguousarray(np.moveaxis(np.array(values, np.float32)[personas], 0, -1))

        everyone = scenario.personas
        table = scenario.rewards
        # Dwell is rounded down, so "up to the edge" means "below the next millisecond".
        self._log_edges = np.log(np.array(table.edges_ms) + 1).astype(np.float32)
        self._steps = np.array([a.reward - b.reward for a, b in pairwise(table.done)], np.float32)
        self._worth = table.done[-1].reward, table.dismiss, table.snooze - table.dismiss
        self.dwell_spread = per_user([persona.dwell_spread for persona in everyone])
        self._sharpness = 1 / self.dwell_spread
        terms = scenario.terms
        # [predictor, term, user]
        coefficients = per_user([_coefficients(persona, terms, later) for persona in everyone])
        done = coefficients[0]
        size = np.abs(done)
        size[0] = 1
        done += size * per_user([persona.variation for persona in everyone]) * deviations
        # [predictor, time term, task term, user]
        self._grid = coefficients[:, : len(TERMS)].reshape(3, len(TERM_GRID), -1, len(personas)).copy()
        features = scenario.feature_list
        # Each with the predictors that weigh it, by their places.
        self._others = [
            (
                parse_term(terms[index], features),
                {place: each for place, each in enumerate(coefficients[:, index]) if each.any()},
            )
            for index in range(len(TERMS), len(terms))
            if coefficients[:, index].any()
        ]

    def forecast(self, situation: Situation) -> Forecast:
        predictors = self._predictors(situation)
        [curves] = halved_log_odds(predictors, self._log_edges, self._sharpness, curve=2 + len(self._steps))
        # The logistic function by way of tanh, which cannot overflow.
        np.tanh(curves, out=curves)
        [reward] = expected_reward(curves, self._steps, *self._worth)
        return Forecast(curves[0], curves[1], predictors[2], reward)

    def _predictors(self, situation: Situation) -> Floats:
        """[predictor, candidate, user]"""
        times = [time.values(situation) for time in _TIMES]
        [sums] = grid_sums(self._grid, times, situation.task_terms, _FRESH.values(situation))
        for term, weighing in self._others:
            values = term.values(situation).astype(np.float32)
            for place, coefficients in weighing.items():
                sums[place] += coefficients * values
        return sums


def _coefficients(persona: Persona, terms: tuple[str, ...], later: bool) -> Floats:
    """[predictor, term]"""
    preferences = persona.later if later and persona.later else persona.preferences
    predictors = (preferences.done, preferences.snooze, preferences.dwell)
    coefficients = np.array([[given.get(term, 0.0) for term in terms] for given in predictors])
    coefficients[2, 0] += np.log(1000 * persona.dwell_median_seconds)
    return coefficients


def _deviations(world: World) -> Floats:
    """[term, user]. A term outside the grid has its own draws, so that adding one changes no other."""
    purposes = {"taste": len(TERMS)} | {f"taste {term}": 1 for term in world.scenario.terms[len(TERMS) :]}
    return np.concatenate(
        [normals(Draws(world.seed, purpose, world.users).noise(0), n) for purpose, n in purposes.items()]
    )


class RuleJudge:
    def __init__(self, world: World) -> None:
        scenario = world.scenario
        deviations = _deviations(world)
        self._world = world
        self._before = self._after = Tastes(scenario, world.personas, deviations)
        if any(persona.later for persona in scenario.personas):
            self._after = Tastes(scenario, world.personas, deviations, later=True)
        # Of the latest round's scenes, by the identity of their situations, which are kept so that it lasts.
        self._known: dict[int, tuple[Scene, Forecast]] = {}

    def forecast(self, scene: Scene) -> Forecast:
        if id(scene.situation) not in self._known:
            tastes = self._after if self._world.has_changed(scene.round) else self._before
            self._known = {key: each for key, each in self._known.items() if each[0].luck is scene.luck}
            self._known[id(scene.situation)] = scene, tastes.forecast(scene.situation)
        return self._known[id(scene.situation)][1]

    def expected_rewards(self, scene: Scene) -> Floats:
        return self.forecast(scene).reward

    def react(self, scene: Scene, position: Ints, wanted: Bools) -> Reactions:
        action_luck, dwell_luck = scene.luck
        stretch = self._before.dwell_spread * np.log(dwell_luck / (1 - dwell_luck))

        def drawn(view: Scene, picks: Ints) -> list[Floats]:
            odds = self.forecast(view)
            return react(odds.done, odds.snooze, odds.log_median_dwell_ms, picks, action_luck, stretch)

        if scene.views:
            each = [drawn(view, pick[np.newaxis]) for view, pick in zip(scene.views, position, strict=True)]
            action, dwell = map(np.concatenate, zip(*each, strict=True))
        else:
            action, dwell = drawn(scene, position)
        np.exp(dwell, out=dwell)
        return Reactions(action, dwell_ms(dwell, action == Action.DONE.value, MAX_DWELL_MS)[0], wanted)
