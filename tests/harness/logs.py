"""Logs that the engine makes, so that their truth is known."""

import numpy as np

from policies.algorithms.rewards import Action
from simulations.logs.importer.log import Candidates, Categories, Log, Tips
from simulations.records.tasks import Tasks
from tests.harness.engine import config_of, played


def engine_log(policy="egreedy-v1", n_users=200, n_rounds=20, seed=0, scenario=None, tasks_per_round=8):
    """In time order: round by round. An action is a candidate's position."""
    sizes = {"n_users": n_users, "n_rounds": n_rounds, "tasks_per_round": tasks_per_round}
    config = config_of(policy, seed=seed, **sizes, **({"scenario": scenario} if scenario else {}))
    events, n_decisions = played(config).events, n_users * n_rounds
    index = config.policy_names.index(policy)
    tasks = Tasks(events.tasks.transpose(0, 2, 1).ravel())
    tips = Tips(tasks.priority, tasks.overdue, tasks.age_days.astype(float))
    position, band = events.position[index].ravel().astype(np.int32), events.band[index].ravel()
    positions = np.tile(np.arange(tasks_per_round, dtype=np.int32), n_decisions)
    candidates = Candidates(np.arange(n_decisions + 1) * tasks_per_round, position, positions, tips)
    propensity = events.propensity[index].ravel()
    return Log(
        reward=config.scenario.rewards.values[band],
        action=Categories(position, _names("t", tasks_per_round)),
        propensity=None if np.isnan(propensity).any() else propensity,
        user=Categories(np.tile(np.arange(n_users, dtype=np.int32), n_rounds), _names("u", n_users)),
        time=np.datetime64("2026-01-01", "us") + np.arange(n_decisions).astype("m8[s]"),
        reaction=np.minimum(band, Action.DONE.value),
        dwell_ms=events.dwell_ms[index].ravel().astype(np.int64),
        hour=events.hour.ravel(),
        weekday=events.weekday.ravel(),
        tip=tips.take(candidates.chosen_index),
        candidates=candidates,
    )


def log_rows(log):
    """An engine's log as records for a file."""
    names, tips, offsets = log.action.labels, log.candidates.tips, log.candidates.offsets
    features = zip(tips.priority.tolist(), tips.overdue.tolist(), tips.age_days.tolist(), strict=True)
    candidates = [
        {"id": names[code], "priority": priority, "is_overdue": overdue, "task_age_days": age}
        for code, (priority, overdue, age) in zip(log.candidates.action, features, strict=True)
    ]
    return [
        {
            "user_id": log.user.labels[log.user.codes[row]],
            "time": f"{log.time[row].astype('M8[s]')}Z",
            "tip_id": names[log.action.codes[row]],
            "action": Action(log.reaction[row]).label,
            "dwell_ms": int(log.dwell_ms[row]),
            "reward": float(log.reward[row]),
            **({} if log.propensity is None else {"propensity": float(log.propensity[row])}),
            "hour": int(log.hour[row]),
            "day_of_week": int(log.weekday[row]),
            "candidates": candidates[offsets[row] : offsets[row + 1]],
        }
        for row in range(len(log))
    ]


def _names(prefix, count):
    """Padded, so that their order as text is their order as numbers."""
    return tuple(f"{prefix}{number:0{len(str(count - 1))}}" for number in range(count))
