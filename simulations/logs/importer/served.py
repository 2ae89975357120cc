"""Served decisions as a `Log`, whether they come from the database or from an export of it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oo_admin.tables.cells import as_categories, codes_among, mask
from oo_admin.tables.options import MAX_BYTES, MAX_MEGABYTES, refusal
from oo_admin.tables.times import typed_times
from policies.algorithms.arrays import Bools, Ints
from policies.algorithms.memory import MEMORY_FEATURES
from policies.algorithms.rewards import Action
from simulations.logs.importer.features import typed_feature
from simulations.logs.importer.log import Candidates, Categories, Column, Log, Tips
from simulations.logs.importer.served_features import ServedFeatures

# Each decision has the fields that docs/serving.md lists for an export.
Batches = Iterable[Sequence[Mapping[str, Any]]]

CANDIDATE = pa.struct(
    {"id": pa.string(), "priority": pa.uint8(), "is_overdue": pa.bool_(), "task_age_days": pa.float64()}
)
_SCHEMA = pa.schema(
    {
        "decision_id": pa.int64(),
        "simulated": pa.bool_(),
        "scored": pa.bool_(),
        "policy": pa.string(),
        "fallback_for": pa.string(),
        "user_id": pa.string(),
        "created_at": pa.timestamp("us", "UTC"),
        "hour": pa.uint8(),
        "weekday": pa.int8(),
        "candidates": pa.list_(CANDIDATE),
        "tip_id": pa.string(),
        "propensity": pa.float64(),
        "reward": pa.float64(),
        "action": pa.string(),
        "dwell_ms": pa.int64(),
        "earlier_rewards": pa.int32(),
        **dict.fromkeys(MEMORY_FEATURES, pa.float64()),
    }
)
# A fit leaves out decisions without a reaction or dwell time. More than this share could bias it.
_MOST_GAPS = 0.01


def served_log(batches: Batches, simulated: int = 0) -> Log:
    """The notes count what is left out, with the `simulated` decisions that the caller has left out."""
    context, tasks = ServedFeatures(), ServedFeatures()
    table = pa.Table.from_batches(_as_arrow(batches, context, tasks), _SCHEMA)
    _refuse_repeats(np.array(table["decision_id"]))
    real, scored = ~mask(table["simulated"]), mask(table["scored"])
    rewarded, known = mask(table["reward"].is_valid()), mask(pc.greater(table["propensity"], 0))
    usable = real & scored & rewarded
    # With no propensity at all the log can still fit a scenario.
    has_propensities = bool((usable & known).any())
    unknown = usable & ~known & has_propensities

    notes = [
        *_left_out(simulated + int((~real).sum()), "came from simulated traffic"),
        *_left_out(int((real & ~scored).sum()), "had a reward but no decision"),
        *_left_out(
            int((real & scored & ~rewarded).sum()),
            "had no reward",
            " If some tips are ignored more often than others, that biases what is made from this log.",
        ),
        *_left_out(int(unknown.sum()), "had no known propensity"),
    ]
    if not usable.any():
        raise refusal(" ".join(["The serving log has no real decision with a reward here.", *notes]))
    kept = usable & ~unknown
    listed = kept.repeat(pc.list_value_length(table["candidates"]).to_numpy())
    table = table.filter(kept)
    return _with_features(_log(table, has_propensities, notes), context, kept, tasks, listed)


def _with_features(
    log: Log, context: ServedFeatures, kept: Bools, tasks: ServedFeatures, listed: Bools
) -> Log:
    assert log.candidates is not None
    of_context, notes = context.columns(kept, "The context has")
    of_tasks, more_notes = tasks.columns(listed, "The candidates have")
    of_context |= log.context
    candidates = replace(log.candidates, features=of_tasks | dict(log.candidates.features))
    return replace(
        log,
        context=of_context,
        context_headers={name: name for name in of_context},
        candidates=candidates,
        action_features=candidates.chosen_features,
        notes=(*log.notes, *notes, *more_notes),
    )


def _as_arrow(batches: Batches, context: ServedFeatures, tasks: ServedFeatures) -> Iterator[pa.RecordBatch]:
    """Their own features are added apart."""
    size = 0
    for found in batches:
        batch = pa.RecordBatch.from_pylist(found, _SCHEMA)
        size += batch.nbytes
        context.add(row["context"] for row in found)
        tasks.add(each.get("features", {}) for row in found for each in row["candidates"])
        if size + context.nbytes + tasks.nbytes > MAX_BYTES:
            raise refusal(f"These decisions are over the limit of {MAX_MEGABYTES} MB. Take a shorter period.")
        yield batch


def _refuse_repeats(ids: Ints) -> None:
    distinct, times = np.unique(ids, return_counts=True)
    if len(distinct) < len(ids):
        raise refusal(
            f"Decision {distinct[times.argmax()]} is there more than once, as when exports that overlap "
            "are joined. Keep one of each."
        )


def _left_out(count: int, reason: str, consequence: str = "") -> list[str]:
    records = "1 record" if count == 1 else f"{count:,} records"
    return [f"Left out: {records} that {reason}.{consequence}"] if count else []


def _log(table: pa.Table, has_propensities: bool, notes: list[str]) -> Log:
    def if_nearly_complete(values: pa.ChunkedArray, what: str) -> Ints | None:
        gaps = f"{values.null_count:,} of {len(values):,}"
        if values.null_count > _MOST_GAPS * len(values):
            notes.append(f"The log has no {what}s: {gaps} came without one.")
            return None
        if values.null_count:
            notes.append(f"{gaps} decisions came without a {what}. A fit leaves those out.")
        return np.array(values.fill_null(-1))

    reactions = pc.index_in(table["action"], pa.array([action.label for action in Action])).cast(pa.int8())
    reaction, dwell = if_nearly_complete(reactions, "reaction"), None
    if reaction is not None:
        unneeded = pc.if_else(pa.array(reaction == Action.DONE), None, pa.scalar(0))
        dwell = if_nearly_complete(pc.coalesce(table["dwell_ms"], unneeded), "dwell time")
    undated, hours = table["weekday"].null_count, table["hour"]
    if undated and hours.null_count < len(table):
        notes.append(
            f"{undated:,} of {len(table):,} decisions came without a weekday. "
            "A policy is replayed on those as it would have been served."
        )
    logger = as_categories(table["policy"])
    if len(logger.labels) > 1:
        counts = zip(logger.labels, np.bincount(logger.codes), strict=True)
        notes.append(f"The log pools the decisions of {', '.join(f'{name} ({n:,})' for name, n in counts)}.")
    if stood_in := len(table) - table["fallback_for"].null_count:
        notes.append(f"A fallback made {stood_in:,} of the decisions, which count as its own.")
    action = as_categories(table["tip_id"])
    candidates = _candidates(table, action)
    return Log(
        reward=np.array(table["reward"]),
        action=action,
        propensity=np.array(table["propensity"]) if has_propensities else None,
        user=as_categories(table["user_id"]),
        time=typed_times(table["created_at"]),
        reaction=reaction,
        dwell_ms=dwell,
        hour=None if hours.null_count else np.array(hours),
        weekday=np.array(table["weekday"].fill_null(-1)),
        tip=candidates.tips and candidates.tips.take(candidates.chosen_index),
        candidates=candidates,
        context=_as_columns({"hour": hours}) if hours.null_count else {},
        logger=logger,
        earlier_rewards=None if table["earlier_rewards"].null_count else np.array(table["earlier_rewards"]),
        memory={
            name: np.array(table[name]) for name in MEMORY_FEATURES if table[name].null_count < len(table)
        }
        or None,
        notes=tuple(notes),
    )


def _candidates(table: pa.Table, action: Categories) -> Candidates:
    """They have been checked: a decision's ids differ, and one is the chosen tip's."""
    lists = table["candidates"]
    ids, *features = pc.list_flatten(lists).flatten()
    offsets = np.concatenate([[0], np.cumsum(pc.list_value_length(lists))])
    is_chosen = mask(pc.equal(ids, table["tip_id"].take(pc.list_parent_indices(lists))))
    chosen, codes = np.flatnonzero(is_chosen) - offsets[:-1], codes_among(ids, action.labels)
    if not any(each.null_count for each in features):
        return Candidates(offsets, chosen, codes, Tips(*map(np.array, features)))
    some = _as_columns(dict(zip(("priority", "overdue", "age"), features, strict=True)))
    return Candidates(offsets, chosen, codes, features=some)


def _as_columns(defaults: dict[str, pa.ChunkedArray]) -> dict[str, Column]:
    """Default features that not every request had."""
    return {name: column for name, cells in defaults.items() if (column := typed_feature(cells)) is not None}
