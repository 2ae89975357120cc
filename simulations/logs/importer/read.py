"""A table and its mapping give a log, or a refusal that names the row and the column."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from oo_admin.tables.cells import Categories
from oo_admin.tables.names import match_key, quoted
from oo_admin.tables.options import FROM_THE_FILE, ReadOptions
from oo_admin.tables.reader import Source, preview_table, read_table
from oo_admin.tables.table import Table
from simulations.logs.importer import columns
from simulations.logs.importer.candidates import read_candidates
from simulations.logs.importer.features import headers_by_name, read_feature
from simulations.logs.importer.log import Candidates, Log, Tips
from simulations.logs.importer.mapping import ColumnMapping
from simulations.logs.importer.outcomes import read_outcomes
from simulations.logs.importer.spellings import with_one_spelling
from simulations.logs.importer.vowpal_wabbit.grid import read_vowpal_wabbit

# The first of January 1970 was a Thursday.
_EPOCH_WEEKDAY = 3


def preview_log(source: Source, options: ReadOptions = FROM_THE_FILE) -> Table:
    """Raises `InvalidInput`."""
    return preview_table(source, options, own=read_vowpal_wabbit)


def read_log(source: Source, mapping: ColumnMapping, options: ReadOptions = FROM_THE_FILE) -> Log:
    """Raises `InvalidInput`."""
    own = partial(read_vowpal_wabbit, wanted=mapping.headers)
    log = log_from_table(read_table(source, options, own), mapping)
    pa.default_memory_pool().release_unused()
    return log


def log_from_table(table: Table, mapping: ColumnMapping) -> Log:
    """Raises `InvalidInput`."""
    table.require(*mapping.headers)
    outcomes = read_outcomes(table, mapping)
    propensity = columns.read_propensities(table, mapping.propensity) if mapping.propensity else None
    action = table.ids(mapping.action) if mapping.action else None
    # Where the format itself says what was on offer, ignoring that would give a wrong estimate.
    listed = mapping.candidates
    if match_key(mapping.action or "") == match_key(table.origin.roles.get("action", "")):
        listed = listed or table.origin.roles.get("candidates")
    candidates, notes = _candidates(table, listed, action) if listed and action else (None, [])
    context = sorted(mapping.context, key=match_key)
    of_action = headers_by_name(sorted(mapping.action_features, key=match_key))
    action_features = {name: read_feature(table, header) for name, header in of_action.items()}
    notes += [
        f"The column {quoted(header)} was not read as a feature, since a default feature has that name. "
        "Give it the role of that feature, or another header."
        for header in mapping.action_features
        if header not in of_action.values()
    ]
    log = replace(
        outcomes,
        action=action,
        propensity=propensity,
        user=table.ids(mapping.user) if mapping.user else None,
        time=table.times(mapping.time, required=True) if mapping.time else None,
        hour=columns.read_hours(table, mapping.hour) if mapping.hour else None,
        weekday=columns.read_weekdays(table, mapping.weekday) if mapping.weekday else None,
        tip=_chosen_tips(table, mapping, candidates),
        candidates=candidates,
        action_features=action_features | (candidates.chosen_features if candidates else {}),
        context={header: read_feature(table, header) for header in context},
        context_headers=headers_by_name(context),
        extra={name: columns.read_target(table, name) for name in mapping.targets},
        notes=(*table.origin.notes, *outcomes.notes, *notes),
        warnings=(*table.origin.warnings, *outcomes.warnings),
    )
    return _with_clock(with_one_spelling(log), for_any_action=bool(log.action_features))


def _candidates(table: Table, name: str, action: Categories) -> tuple[Candidates, list[str]]:
    # Arrow holds on to what the other columns used, and this one can be larger than all of them.
    pa.default_memory_pool().release_unused()
    lists = table.lists(name)
    with table.naming(name):
        return read_candidates(lists, action)


def _chosen_tips(table: Table, mapping: ColumnMapping, candidates: Candidates | None) -> Tips | None:
    listed = candidates.tips.take(candidates.chosen_index) if candidates and candidates.tips else None
    if not (mapping.priority and mapping.overdue and mapping.age):
        return listed
    tips = columns.read_tips(table, mapping.priority, mapping.overdue, mapping.age)
    if listed:
        why = "The list of candidates gives the chosen tip another value."
        table.refuse(tips.priority != listed.priority, mapping.priority, why)
        table.refuse(tips.overdue != listed.overdue, mapping.overdue, why)
    return listed or tips


def _with_clock(log: Log, for_any_action: bool) -> Log:
    """Policies and personas need a tip's hour and weekday."""
    absent = [name for name in ("hour", "weekday") if getattr(log, name) is None]
    if not absent or log.time is None or (log.tip is None and not for_any_action):
        return log
    days, hours = np.divmod(log.time.astype("M8[h]").astype(np.int64), 24)
    note = (
        f"The {' and the '.join(absent)} of each decision {'is' if len(absent) == 1 else 'are'} taken from "
        "its time in UTC, which may not be the person's own."
    )
    return replace(
        log,
        hour=hours.astype(np.uint8) if log.hour is None else log.hour,
        weekday=((days + _EPOCH_WEEKDAY) % 7).astype(np.uint8) if log.weekday is None else log.weekday,
        notes=(*log.notes, note),
    )
