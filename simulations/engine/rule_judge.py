"""The judge that follows the personas' coefficients. docs/scenarios.md gives the model and its limits."""

from dataclasses import dataclass

import numpy as np

from policies.algorithms.arrays import Bools, Floats, Ints, at
from policies.algorithms.feature_list import DEFAULT_FEATURES
from policies.algorithms.rewards import MAX_DWELL_MS, Action
from policies.algorithms.situation import Situation
from policies.algorithms.terms import parse_term
from policies.algorithms.thompson import normals
from simulations.engine.draws import Draws
from simulations.engine.judge import Reactions
from simulations.engine.world import Scene, World
from simulations.records.scenario import TERM_GRID, TERMS, TIME_TERMS, Persona, Scenario

# A tip that is not done holds the user for this share of the time that doing it would have taken.
GLANCE = 0.05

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
        self._rewards = scenario.rewards
        self.dwell_spread = per_user([persona.dwell_spread for persona in everyone])
        terms = scenario.terms
        # [predictor, term, user]
        coefficients = per_user([_coefficients(persona, terms, later) for persona in everyone])
        done = coefficients[0]
        size = np.abs(done)
        size[0] = 1
        done += size * per_user([persona.variation for persona in everyone]) * deviations
        # The grid's terms are summed as a matrix product: [predictor, time term, task term, user].
        self._grid = coefficients[:, : len(TERMS)].reshape(3, len(TERM_GRID), -1, len(personas))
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
        done_odds, snooze_odds, log_dwell = self._predictors(situation)
        done = _logistic(done_odds)
        snooze = _logistic(snooze_odds) * (1 - done)

        table = self._rewards
        if_done = np.full_like(done, table.done[-1].reward)
        sharpness = 1 / self.dwell_spread
        for edge, band, following in zip(table.edges_ms, table.done, table.done[1:], strict=False):
            # Dwell is rounded down, so "up to the edge" means "below the next millisecond".
            within = _logistic((np.float32(np.log(edge + 1)) - log_dwell) * sharpness)
            if_done += (band.reward - following.reward) * within
        reward = table.dismiss + done * (if_done - table.dismiss) + snooze * (table.snooze - table.dismiss)
        return Forecast(done, snooze, log_dwell, reward)

    def _predictors(self, situation: Situation) -> Floats:
        """[predictor, candidate, user]"""
        now = self._grid[:, 0].copy()
        for row, time in enumerate(_TIMES, start=1):
            now += self._grid[:, row] * time.values(situation).astype(np.float32)

        terms = np.empty((now.shape[1], *situation.priority.shape), np.float32)  # the columns of TERM_GRID
        terms[0] = 1
        terms[2], terms[3], terms[1] = situation.task_terms
        terms[4] = _FRESH.values(situation)
        sums: Floats = np.einsum("ptu,tcu->pcu", now, terms)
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


def _logistic(log_odds: Floats) -> Floats:
    """By way of tanh, which cannot overflow."""
    probability: Floats = np.tanh(0.5 * log_odds)
    probability *= 0.5
    probability += 0.5
    return probability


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
        def of_picks(name: str) -> Floats:
            if not scene.views:
                return at(getattr(self.forecast(scene), name), position)
            pairs = zip(scene.views, position, strict=True)
            return np.stack([at(getattr(self.forecast(view), name), pick) for view, pick in pairs])

        action_luck, dwell_luck = scene.luck
        done_below = of_picks("done")
        done = action_luck < done_below
        kept = action_luck < done_below + of_picks("snooze")
        action = np.add(done, kept, dtype=np.uint8)

        stretch = self._before.dwell_spread * np.log(dwell_luck / (1 - dwell_luck))
        dwell = np.exp(of_picks("log_median_dwell_ms") + stretch)
        dwell *= np.where(action == Action.DONE.value, 1, GLANCE)
        return Reactions(action, np.minimum(dwell, MAX_DWELL_MS).astype(np.int32), wanted)
