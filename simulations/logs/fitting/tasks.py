"""The scenario's tasks, fitted to those that a log's users had."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from policies.algorithms.arrays import Floats, Ints
from simulations.logs.features import LogFeatures
from simulations.logs.importer.log import Column, Log, Tips, rows_of
from simulations.records.scenario import TaskKind
from simulations.records.tasks import AGE_STEP_DAYS, AGE_STEPS
from simulations.scenarios.shipped import shipped_scenarios

MAX_WEIGHT = 100
_AGES = np.arange(AGE_STEPS) * AGE_STEP_DAYS
_DAYS = np.geomspace(0.1, 1000, 400)  # the range of a task kind's two time scales
_SHARES = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class TaskPool:
    """Tasks that stand for all that users had. Each decision's add up to one, or to its weight."""

    decision: Ints  # [task]: an index into the rows that were asked for
    tips: Tips | None
    features: Mapping[str, Column]
    weight: Floats
    caveat: str | None


def pool_of(log: Log, rows: Ints) -> TaskPool:
    listed = LogFeatures.of_candidates(log).tasks if log.candidates else {}
    if (
        log.candidates
        and log.action_features.keys() <= listed.keys()
        and (log.candidates.tips or not log.tip)
    ):
        counts = log.candidates.counts[rows]
        decision = np.repeat(np.arange(len(rows)), counts)
        shift = log.candidates.offsets[rows] - (np.cumsum(counts) - counts)
        index = np.arange(len(decision)) + shift[decision]
        tips = log.tip and log.candidates.tips and log.candidates.tips.take(index)
        features = {name: rows_of(listed[name], index) for name in log.action_features}
        return TaskPool(decision, tips, features, 1 / counts[decision], None)

    source = "The log does not describe the candidates, so the tasks are fitted to the tips that were shown"
    if log.propensity is None or (log.propensity[rows] == 1).all():
        weight = np.ones(len(rows))
        caveat = (
            f"{source}. What the logging policy favoured is too common in the scenario, and what it "
            "avoided too rare, which can change how policies rank. Correct the tasks by hand if you can."
        )
    else:
        weight = 1 / np.maximum(log.propensity[rows], 1 / MAX_WEIGHT)
        if log.candidates is not None:
            weight = weight / log.candidates.counts[rows]
        caveat = (
            f"{source}, each weighted by 1 / propensity (at most {MAX_WEIGHT}). Tasks that the logging "
            "policy never or hardly ever showed are still too rare in the scenario."
        )
    features = {name: rows_of(column, rows) for name, column in log.action_features.items()}
    return TaskPool(np.arange(len(rows)), log.tip and log.tip.take(rows), features, weight, caveat)


def fit_tasks(pool: TaskPool) -> tuple[TaskKind, ...]:
    """By maximum likelihood on a grid. The titles are those of `default`, as is all that the log lacks."""
    if (tips := pool.tips) is None:
        return shipped_scenarios()["default"].tasks
    counts = np.zeros((4, 2, AGE_STEPS))  # [priority, overdue, age]
    age = np.minimum(tips.age_days // AGE_STEP_DAYS, AGE_STEPS - 1).astype(np.intp)
    np.add.at(counts, (tips.priority - 1, tips.overdue.astype(np.intp), age), pool.weight)
    return tuple(
        _kind(own / counts.sum(), usual) if own.any() else usual.model_copy(update={"weight": 0.0})
        for own, usual in zip(counts, shipped_scenarios()["default"].tasks, strict=True)
    )


def _kind(shares: Floats, usual: TaskKind) -> TaskKind:
    """`shares` are [overdue, age]."""
    decay = -_AGES / _DAYS[:, np.newaxis]
    of_age = (decay - np.log(np.exp(decay).sum(axis=1, keepdims=True))) @ shares.sum(axis=0)
    due_days = _DAYS[::4]
    overdue = np.multiply.outer(_SHARES, 1 - 0.5 ** (_AGES / due_days[:, np.newaxis])).clip(1e-6, 1 - 1e-6)
    of_overdue = np.log1p(-overdue) @ shares[0] + np.log(overdue) @ shares[1]
    share, due = np.unravel_index(of_overdue.argmax(), of_overdue.shape)
    return TaskKind(
        weight=round(shares.sum(), 4),
        mean_age_days=round(_DAYS[of_age.argmax()], 1),
        due_after_days=round(float(due_days[due]), 1),
        share_with_due_date=round(float(_SHARES[share]), 2),
        titles=usual.titles,
    )
