"""What a reader of a fitted scenario should know that its check cannot show."""

from collections.abc import Iterator

import numpy as np

from oo_admin.figures import percent
from policies.algorithms.memory import MEMORY_FEATURES
from policies.algorithms.rewards import Action
from policies.algorithms.terms import EVENING_STARTS, MORNING_ENDS, SATURDAY
from simulations.engine.world import FIRST_HOUR, LAST_HOUR
from simulations.logs.fitting.declaration import Declaration
from simulations.logs.fitting.histories import MAX_DECISIONS_PER_USER, Histories
from simulations.logs.fitting.mixture import USUAL
from simulations.logs.fitting.requirements import REWARDS
from simulations.logs.fitting.tasks import TaskPool
from simulations.logs.importer.log import Log

_FEW_DECISIONS = 10
_UNEVEN = 0.1
_RARE = 0.02


def caveats(log: Log, fitted: Histories, checked: Histories) -> Iterator[str]:
    if (used := len(fitted) + len(checked)) < len(log):
        yield (
            f"To bound its time, the fit used {used:,} of the log's {len(log):,} decisions: those of "
            f"{fitted.n_users + checked.n_users:,} users taken at random, up to the first "
            f"{MAX_DECISIONS_PER_USER} of each."
        )
    if np.median(np.bincount(fitted.user)) < _FEW_DECISIONS:
        yield (
            f"Most users have fewer than {_FEW_DECISIONS} decisions, too few to tell kinds of people apart "
            "well. The scenario may understate what a policy gains by learning each user's taste."
        )
    yield from _of_rewards(log, fitted)
    yield from _of_times(log)
    if fitted.tips is None:
        return
    for priority in range(1, 5):
        if (share := float(np.mean(fitted.tips.priority == priority))) < _RARE:
            yield (
                f"{percent(share)} of the tips had priority {priority}, so reactions to such tasks are "
                "mostly extrapolated."
            )


def of_features(log: Log, declaration: Declaration, pool: TaskPool) -> Iterator[str]:
    if not declaration.actions:
        yield from filter(None, [pool.caveat])
        if log.tip is None:
            yield "Its tasks also have the default features, which the log lacks and the personas ignore."
    elif log.candidates is None or (log.candidates.counts != len(declaration.actions)).any():
        yield "A run offers every action each time. The log does not show that all were always on offer."
    if drawn := [
        each for each in declaration.features.values() if not (declaration.actions and each.of_task)
    ]:
        numbers = ", and a number evenly over its range" * any(each.kind == "number" for each in drawn)
        yield f"A run draws each declared feature independently of the others and of the time{numbers}."
    for name in sorted(MEMORY_FEATURES.keys() & declaration.features.keys()):
        yield (
            f"The scenario declares '{name}' like any other column, so it does not follow from a user's "
            "earlier tips there, and a policy cannot change it."
        )


def _of_rewards(log: Log, fitted: Histories) -> Iterator[str]:
    if fitted.band is None or not (fitted.action == Action.DONE).any():
        yield (
            "The log has no dwell times of done tips, so dwell is not fitted: every persona has a median of "
            f"{USUAL.dwell_median_seconds:g} s. What a done tip earns in the scenario is an assumption."
        )
    elif log.reaction is None or log.dwell_ms is None:
        yield "Each reward was read as the action and the band of dwell that earn it in the reward table."
    elif not np.allclose(REWARDS.values[fitted.band], log.reward[fitted.rows]):
        yield (
            "The log's rewards are not those of the standard reward table, which the scenario and both "
            "sides of this check use. Edit the scenario's table to match yours."
        )


def _of_times(log: Log) -> Iterator[str]:
    """The world draws hours and weekdays evenly, whatever the scenario."""
    parts = []
    if log.hour is None:
        yield "The log has no hours, so the personas react alike at any hour."
    else:
        day = np.arange(FIRST_HOUR, LAST_HOUR + 1)
        parts.append(("in the morning", log.hour < MORNING_ENDS, day < MORNING_ENDS))
        parts.append(("in the evening", log.hour >= EVENING_STARTS, day >= EVENING_STARTS))
    if log.weekday is None or log.weekday.max() < 0:
        yield "The log has no weekdays, so the personas react alike on any day."
    else:
        if undated := np.count_nonzero(log.weekday < 0):
            yield f"Decisions without a weekday ({undated:,} of {len(log):,}) count as Monday to Friday."
        parts.append(("at weekends", log.weekday >= SATURDAY, np.arange(7) >= SATURDAY))
    for when, real, simulated in parts:
        if abs(real.mean() - simulated.mean()) > _UNEVEN:
            yield (
                f"{percent(real.mean(), 0)} of the log's tips came {when}, but "
                f"{percent(simulated.mean(), 0)} of a run's do: a run spreads its tips evenly over hours "
                "and weekdays."
            )
