"""Real beside simulated, for users that the fit never saw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from oo_admin.figures import number, percent
from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.feature_list import Feature
from policies.algorithms.rewards import Action
from policies.algorithms.terms import EVENING_STARTS, FRESH_DAYS, MORNING_ENDS, parse_term
from simulations.engine.world import task_codes
from simulations.logs.features import numbers_of
from simulations.logs.fitting.feature_groups import Group, groups_of
from simulations.logs.fitting.forecasts import band_chances
from simulations.logs.fitting.gaps import Gap
from simulations.logs.fitting.histories import Histories
from simulations.logs.fitting.records import Panel, Row, Unit
from simulations.logs.fitting.tasks import TaskPool
from simulations.logs.importer.log import Tips
from simulations.records.scenario import Scenario
from simulations.records.tasks import Tasks
from simulations.stats.comparison import corrected_level

_STAGES = ((1, 2), (3, 10), (11, 25), (26, 50), (51, 150), (151, 500))
_OLD_DAYS = 14
_MOST_FEATURES = 8


@dataclass(frozen=True)
class HoldoutCheck:
    panels: tuple[Panel, ...]
    disagreements: tuple[str, ...]
    n_comparisons: int


@dataclass(frozen=True)
class _Draft:
    key: str
    title: str
    axis: str
    unit: Unit
    gaps: Sequence[Gap | None]


def check_scenario(
    scenario: Scenario, histories: Histories, pool: TaskPool, users_fitted: int, random: np.random.Generator
) -> HoldoutCheck:
    drafts = [*_Reactions(scenario, histories, random).drafts()]
    drafts += [_tasks(scenario, histories, pool), _features(scenario, histories, pool)]
    n_comparisons = sum(gap is not None for draft in drafts for gap in draft.gaps)
    level = corrected_level(n_comparisons)
    # The simulated side has an error too, from the users that it was fitted to.
    widening = float(np.sqrt(1 + histories.n_users / users_fitted))
    values = scenario.rewards.values

    panels, sentences = [], []
    for draft in drafts:
        bounds = (0.0, 1.0) if draft.unit == "share" else (values.min(), values.max())
        rows = [(gap, gap.row(level, widening, bounds)) for gap in draft.gaps if gap]
        sentences += [_sentence(gap, row, draft.unit) for gap, row in rows if row.disagrees]
        if rows:
            shown = tuple(row for _, row in rows)
            panels.append(
                Panel(key=draft.key, title=draft.title, axis=draft.axis, unit=draft.unit, rows=shown)
            )
    return HoldoutCheck(tuple(panels), tuple(sentences), n_comparisons)


def _sentence(gap: Gap, row: Row, unit: Unit) -> str:
    shown = percent if unit == "share" else number
    return (
        f"{gap.subject} is {'higher' if row.real > row.simulated else 'lower'} in the log than in the "
        f"scenario: {shown(row.real)} against {shown(row.simulated)}."
    )


class _Reactions:
    def __init__(self, scenario: Scenario, histories: Histories, random: np.random.Generator) -> None:
        self._histories, self._rewards, self._own = histories, scenario.rewards, _most_used(scenario)
        self._chances = band_chances(scenario, histories, random)
        self._band = histories.action if histories.band is None else histories.band
        self._bands = np.arange(len(self._rewards.values))
        self._actions = np.minimum(self._bands, Action.DONE)

    def drafts(self) -> Iterator[_Draft]:
        histories = self._histories
        everything = np.ones(len(histories), bool)
        actions = [
            self._gap(each.label, f"The {each.label} rate", everything, self._actions == each)
            for each in Action
        ]
        yield _Draft("actions", "What people did", "Action", "share", actions)

        if histories.band is not None:
            done = histories.action == Action.DONE
            if_done = self._chances * (self._actions == Action.DONE)
            if_done /= np.maximum(if_done.sum(axis=1, keepdims=True), 1e-300)
            dwells = [
                self._gap(label, f"Among done tips, the share {label}", done, self._bands == band, if_done)
                for band, label in list(enumerate(self._rewards.labels))[Action.DONE :]
            ]
            yield _Draft("dwell", "Dwell of done tips", "Dwell", "share", dwells)

        if histories.hour is not None:
            yield self._by_time(histories.hour)
        if tips := histories.tips:
            priorities = [(str(each), f"at priority {each}", tips.priority == each) for each in range(1, 5)]
            yield self._by("priority", "Priority", priorities)
        for name, feature in self._own.items():
            groups = _logged_groups(name, feature, histories)
            where = [(each.label, f"where {name} is {each.label}", each.members) for each in groups]
            yield replace(
                draft := self._by(f"feature {name}", "", where), title=draft.title + name, axis=name
            )
        nth = histories.step + 1
        stages = [(f"{first} to {last}", (nth >= first) & (nth <= last)) for first, last in _STAGES]
        yield self._by(
            "history", "Tip number", [(label, f"for a user's tips {label}", among) for label, among in stages]
        )

    def _by_time(self, hours: Ints) -> _Draft:
        """By part of the day where most of the hours have too few users."""
        by_hour = [(f"{hour:02}:00", f"in the hour from {hour:02}:00", hours == hour) for hour in range(24)]
        draft = self._by("hour", "Hour", by_hour)
        if 2 * sum(gap is not None for gap in draft.gaps) >= len(np.unique(hours)):
            return draft
        part = np.digitize(hours, (MORNING_ENDS, EVENING_STARTS))
        names = enumerate(("morning", "afternoon", "evening"))
        return self._by("hour", "Time of day", [(name, f"in the {name}", part == at) for at, name in names])

    def _by(self, key: str, axis: str, groups: list[tuple[str, str, Bools]]) -> _Draft:
        """Reward in each group; without dwell times, the done rate."""
        timed = self._histories.band is not None
        measure, values = (
            ("reward", self._rewards.values) if timed else ("done rate", self._actions == Action.DONE)
        )
        gaps = [self._gap(label, f"The {measure} {where}", among, values) for label, where, among in groups]
        return _Draft(key, f"{measure} by {axis}".capitalize(), axis, "reward" if timed else "share", gaps)

    def _gap(
        self, label: str, subject: str, among: Bools, of_band: Floats | Bools, chances: Floats | None = None
    ) -> Gap | None:
        values = of_band.astype(float)
        chances = (self._chances if chances is None else chances)[among]
        expected = chances @ values
        variance = np.maximum(chances @ values**2 - expected**2, 0)
        user, real = self._histories.user[among], values[self._band[among]]
        return Gap.of(label, subject, user, np.ones(len(user)), real, expected, variance)


def _tasks(scenario: Scenario, histories: Histories, pool: TaskPool) -> _Draft:
    simulated = _kinds(Tasks(task_codes(scenario.tasks))) if pool.tips else {}
    user, gaps = histories.user[pool.decision], []
    for label, real in _kinds(pool.tips).items() if pool.tips else ():
        share = np.full(len(real), simulated[label].mean())
        subject = f"The share of tasks that are {label}"
        gaps.append(Gap.of(label, subject, user, pool.weight, real.astype(float), share, share * (1 - share)))
    return _Draft("tasks", "Tasks", "Kind of task", "share", gaps)


def _features(scenario: Scenario, histories: Histories, pool: TaskPool) -> _Draft:
    """A flag's or a category's shares are fitted freely, so it is numbers that can disagree."""
    gaps = []
    for name, feature in _most_used(scenario).items():
        if feature.kind != "number" or name not in scenario.drawn_features:
            continue
        if feature.of_task:
            user, weight = histories.user[pool.decision], pool.weight
            groups = groups_of(feature, numbers_of(pool.features[name]), ())
        else:
            user, weight = histories.user, np.ones(len(histories))
            if feature.of == "user":
                weight /= np.bincount(user)[user]
            groups = _logged_groups(name, feature, histories)
        for group in groups:
            share, label = np.full(len(user), group.share), f"{name} {group.label}"
            real, subject = group.members.astype(float), f"The share with {label}"
            gaps.append(Gap.of(label, subject, user, weight, real, share, share * (1 - share)))
    return _Draft("features", "Numbers by third of their range", "Feature", "share", gaps)


def _most_used(scenario: Scenario) -> dict[str, Feature]:
    """The declared features with the largest coefficients."""
    weights = dict.fromkeys(scenario.declared, 0.0)
    for persona in scenario.personas:
        for term, coefficient in persona.preferences.done.items():
            for name in parse_term(term, scenario.feature_list).features & weights.keys():
                weights[name] += persona.weight * abs(coefficient)
    names = sorted(weights, key=lambda name: -weights[name])[:_MOST_FEATURES]
    return {name: feature for name, feature in scenario.declared.items() if name in names}


def _logged_groups(name: str, feature: Feature, histories: Histories) -> list[Group]:
    cells = histories.cells
    return groups_of(feature, cells.features[name].ravel()[histories.cell], cells.levels.get(name, ()))


def _kinds(tasks: Tips | Tasks) -> dict[str, Bools]:
    return {
        **{f"priority {each}": tasks.priority == each for each in range(1, 5)},
        "overdue": tasks.overdue,
        f"under {FRESH_DAYS} days old": tasks.age_days < FRESH_DAYS,
        f"at least {_OLD_DAYS} days old": tasks.age_days >= _OLD_DAYS,
    }
