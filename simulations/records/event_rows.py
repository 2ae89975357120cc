"""Events as rows with the public column names, for files, the API and pages."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from policies.algorithms.arrays import Ints
from policies.algorithms.feature_list import DEFAULT_FEATURES, WIRE_NAMES
from policies.algorithms.rewards import Action
from simulations.records.config import RunConfig
from simulations.records.events import MISSING, NO_TIP, Events
from simulations.records.feature_codes import Codebook
from simulations.records.scenario import Scenario
from simulations.records.tasks import Tasks, arrival_of, title_table

USER_PREFIX = "u"
EVENT_SCHEMA = pa.schema(
    {
        "round": pa.int64(),
        "user_id": pa.string(),
        "persona": pa.string(),
        "policy": pa.string(),
        "tip_id": pa.string(),
        "tip_content": pa.string(),
        "priority": pa.int8(),
        "is_overdue": pa.bool_(),
        "task_age_days": pa.float64(),
        "action": pa.string(),
        "dwell_ms": pa.int32(),
        "reward": pa.float64(),
        "propensity": pa.float64(),
        "hour": pa.int8(),
        "day_of_week": pa.int8(),
    }
)

_ROWS_AT_ONCE = 20_000
_TYPES = {"flag": pa.bool_(), "number": pa.float64(), "category": pa.string()}


def event_schema(scenario: Scenario) -> pa.Schema:
    """Without the default features that the scenario lacks, and with its declared ones under `features`."""
    lacking = {WIRE_NAMES[name] for name in DEFAULT_FEATURES.keys() - scenario.feature_list.keys()}
    columns = [column for column in EVENT_SCHEMA if column.name not in lacking]
    if declared := {name: _TYPES[feature.kind] for name, feature in scenario.declared.items()}:
        columns.append(pa.field("features", pa.struct(declared)))
    return pa.schema(columns)


def event_rows(
    config: RunConfig, users: range, events: Events, rows: Ints, text: Callable[[str], str] = str
) -> pa.Table:
    """A shard's rows are numbered by user, then round, then policy. What a failure left unknown is null.

    Names, titles and levels pass through `text`.
    """
    user, round_, policy = np.unravel_index(rows, events.band.shape[::-1])
    position, band = events.position[policy, round_, user], events.band[policy, round_, user]
    no_tip, no_reaction = position == MISSING, band == MISSING
    picked = round_, events.slots(policy, position), user
    tips = Tasks(events.tasks[picked])
    propensity = events.propensity[policy, round_, user]
    user_id = _joined(USER_PREFIX, users.start + user)

    came, place = (
        arrival_of(events.memory["tip"][picked], config.history_rounds)
        if events.memory
        else (round_, position)
    )

    def named(names: list[str], indexes: Ints, mask: NDArray[np.bool_] | None = None) -> pa.Array:
        return pa.array([text(name) for name in names]).take(pa.array(indexes, mask=mask))

    def declared() -> pa.Array:
        codebook, features = Codebook(config.scenario), config.scenario.declared
        codes = {
            name: each[picked if each.ndim == 3 else (round_, user)] for name, each in events.features.items()
        }
        values, columns = codebook.values(codes, tips), []
        for name, feature in features.items():
            mask = no_tip if feature.of_task else None
            levels = list(feature.level_names)
            columns.append(named(levels, values[name], mask) if levels else pa.array(values[name], mask=mask))
        return pa.StructArray.from_arrays(columns, names=list(features))

    schema = event_schema(config.scenario)
    return pa.table(
        {
            **({"features": declared()} if "features" in schema.names else {}),
            "round": round_,
            "user_id": user_id,
            "persona": named(config.persona_names, events.persona[user]),
            "policy": named(config.policy_names, policy),
            "tip_id": _joined(user_id, "-r", came, "-t", pa.array(place, mask=no_tip)),
            "tip_content": named(title_table(config.scenario.titles), tips.title_index, no_tip),
            "priority": pa.array(tips.priority, pa.int8(), mask=no_tip),
            "is_overdue": pa.array(tips.overdue, mask=no_tip),
            "task_age_days": pa.array(tips.age_days.astype(float), mask=no_tip),
            "action": named([action.label for action in Action], np.minimum(band, Action.DONE), no_reaction),
            "dwell_ms": pa.array(events.dwell_ms[policy, round_, user], mask=no_reaction),
            "reward": pa.array(config.scenario.rewards.values.take(band, mode="clip"), mask=no_reaction),
            "propensity": pa.array(propensity, mask=np.isnan(propensity)),
            "hour": pa.array(events.hour[round_, user], pa.int8()),
            "day_of_week": pa.array(events.weekday[round_, user], pa.int8()),
        },
        schema=schema,
    )


def all_event_rows(config: RunConfig, users: range, events: Events) -> Iterator[pa.Table]:
    """A round without a tip has no row."""
    rows = np.flatnonzero(events.band.T != NO_TIP)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        yield event_rows(config, users, events, rows[start : start + _ROWS_AT_ONCE])


def _joined(*parts: Any) -> pa.Array:
    # Imported here, so that a run whose events nobody asks for does not pay for it.
    import pyarrow.compute as pc

    texts = [part if isinstance(part, str) else pc.cast(part, pa.string()) for part in parts]
    return pc.binary_join_element_wise(*texts, "")
