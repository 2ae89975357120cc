"""Logs that the engine makes, so that their truth is known."""

import json

import numpy as np

from policies.algorithms.rewards import Action
from simulations.logs.importer.guess import guess_mapping
from simulations.logs.importer.log import Candidates, Categories, Log, Tips
from simulations.logs.importer.mapping import ColumnMapping
from simulations.logs.importer.read import preview_log, read_log
from simulations.records.feature_codes import Codebook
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


def feature_rows(scenario, policy="random", **sizes):
    """A run's decisions in a scenario with declared features, as score requests with what came of them."""
    config = config_of(policy, scenario=scenario, **sizes)
    scenario, events = config.scenario, played(config).events
    codebook, index, rows = Codebook(scenario), config.policy_names.index(policy), []
    for round_ in range(config.n_rounds):
        tasks = Tasks(events.tasks[round_])
        values = codebook.values({name: each[round_] for name, each in events.features.items()}, tasks)
        values |= {name: np.array(levels)[values[name]] for name, levels in codebook.levels.items()}
        if not scenario.actions:
            values |= {
                "priority": tasks.priority,
                "is_overdue": tasks.overdue,
                "task_age_days": tasks.age_days,
            }
        values |= {"hour_of_day": events.hour[round_], "day_of_week": events.weekday[round_]}
        context = {name: each.tolist() for name, each in values.items() if each.ndim == 1}
        of_tasks = {name: each.T.tolist() for name, each in values.items() if each.ndim == 2}
        for user in range(config.n_users):
            listed = [
                {name: each[user][at] for name, each in of_tasks.items()} for at in range(len(tasks.codes))
            ]
            listed = [
                {"id": each.pop("action", f"t{at}"), "features": each} for at, each in enumerate(listed)
            ]
            place = index, round_, user
            rows.append(
                {
                    "user_id": f"u{user}",
                    "context": {name: each[user] for name, each in context.items()},
                    "candidates": listed,
                    "tip_id": listed[events.position[place]]["id"],
                    "propensity": float(events.propensity[place]),
                    "reaction": Action(min(events.band[place], Action.DONE)).label,
                    "dwell_ms": int(events.dwell_ms[place]),
                }
            )
    return rows


def json_lines(rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def guessed_log(text, declared=None):
    data = text.encode() if isinstance(text, str) else text
    return read_log(data, ColumnMapping.checked(**guess_mapping(preview_log(data), declared)))


def _names(prefix, count):
    """Padded, so that their order as text is their order as numbers."""
    return tuple(f"{prefix}{number:0{len(str(count - 1))}}" for number in range(count))
