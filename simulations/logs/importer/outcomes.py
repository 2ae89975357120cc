"""Each decision's reward: from a column of rewards, one of costs, or a reaction and its dwell time."""

from dataclasses import replace

import numpy as np

from oo_admin.tables.names import match_key, quoted
from oo_admin.tables.options import refusal
from oo_admin.tables.table import Table
from policies.algorithms.rewards import Action, RewardTable
from simulations.logs.importer import columns
from simulations.logs.importer.log import Log
from simulations.logs.importer.mapping import ColumnMapping, named_in_seconds

# Nobody typically does a task in under a second, or looks at one for six hours.
_SHORTEST_MS, _LONGEST_MS = 1_000, 6 * 3_600_000
_ENOUGH_DONE = 30


def read_outcomes(table: Table, mapping: ColumnMapping) -> Log:
    log = _reactions(table, mapping)
    if mapping.cost:
        return _with_costs(log, table, mapping.cost)
    if not mapping.reward:
        if log.reaction is None or log.dwell_ms is None:
            raise ValueError("The mapping gives no reward. Make it with ColumnMapping.checked.")
        rewards = RewardTable()
        return replace(log, reward=rewards.values[rewards.bands(log.reaction, log.dwell_ms)])
    if not mapping.may_be_reversed:
        return replace(log, reward=columns.read_rewards(table, mapping.reward))
    if match_key(mapping.reward) == match_key(table.origin.roles.get("cost", "")):
        warning = (
            f"The column {quoted(mapping.reward)} was given as the reward, but in this format it is a cost, "
            "and was read as one. If more of it is better, say so (--higher-is-better)."
        )
        return _with_costs(replace(log, warnings=(*log.warnings, warning)), table, mapping.reward)
    return replace(log, reward=columns.read_rewards(table, mapping.reward), cost_like_reward=mapping.reward)


def _with_costs(log: Log, table: Table, name: str) -> Log:
    note = f"A reward is minus the cost in the column {quoted(name)}, so higher is better."
    # Negating would turn a cost of 0 into -0.
    return replace(log, reward=0 - columns.read_rewards(table, name), notes=(*log.notes, note))


def _reactions(table: Table, mapping: ColumnMapping) -> Log:
    """A log whose rewards are still to come."""
    log = Log(np.zeros(len(table)))
    if mapping.reaction:
        log = replace(log, reaction=columns.read_reactions(table, mapping.reaction))
    if not mapping.dwell or log.reaction is None:
        return log
    unit = mapping.dwell_unit or ("s" if named_in_seconds(mapping.dwell) else "ms")
    dwell_ms = columns.read_dwell(table, mapping.dwell, unit, log.reaction)
    notes = (f"The column {quoted(mapping.dwell)} was read as seconds.",) if unit == "s" else ()
    log, done = replace(log, dwell_ms=dwell_ms, notes=notes), dwell_ms[log.reaction == Action.DONE]
    if not len(done):
        return log
    typical = np.median(done)
    all_brief = len(done) >= _ENOUGH_DONE and done.max() <= RewardTable().edges_ms[0]
    if _SHORTEST_MS <= typical <= _LONGEST_MS and not (all_brief and unit == "ms"):
        return log
    read_as, other = ("milliseconds", "seconds") if unit == "ms" else ("seconds", "milliseconds")
    doubt = (
        f"Read as {read_as}, the column {quoted(mapping.dwell)} says that a tip is typically done in "
        f"{typical / 1000:,g} seconds. Are its dwell times in {other}?"
    )
    if mapping.dwell_unit or mapping.reward or mapping.cost or _SHORTEST_MS <= typical <= _LONGEST_MS:
        return replace(log, warnings=(doubt,))
    raise refusal(f"{doubt} The rewards depend on it. Set the dwell unit (--dwell-unit s or ms).")
