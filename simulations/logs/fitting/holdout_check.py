"""Real beside simulated, for users that the fit never saw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from oo_admin.figures import number, percent
from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.rewards import Action
from policies.algorithms.terms import EVENING_STARTS, FRESH_DAYS, MORNING_ENDS
from simulations.engine.world import task_codes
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
    drafts = [*_Reactions(scenario, histories, random).drafts(), _tasks(scenario, histories, pool)]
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
        self._histories, self._rewards = histories, scenario.rewards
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
        priority = histories.tips.priority
        yield self._by(
            "priority",
            "Priority",
            [(str(each), f"at priority {each}", priority == each) for each in range(1, 5)],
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
    simulated = _kinds(Tasks(task_codes(scenario.tasks)))
    user, gaps = histories.user[pool.decision], []
    for label, real in _kinds(pool.tips).items():
        share = np.full(len(real), simulated[label].mean())
        subject = f"The share of tasks that are {label}"
        gaps.append(Gap.of(label, subject, user, pool.weight, real.astype(float), share, share * (1 - share)))
    return _Draft("tasks", "Tasks", "Kind of task", "share", gaps)


def _kinds(tasks: Tips | Tasks) -> dict[str, Bools]:
    return {
        **{f"priority {each}": tasks.priority == each for each in range(1, 5)},
        "overdue": tasks.overdue,
        f"under {FRESH_DAYS} days old": tasks.age_days < FRESH_DAYS,
        f"at least {_OLD_DAYS} days old": tasks.age_days >= _OLD_DAYS,
    }
