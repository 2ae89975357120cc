"""Logged decisions, as arrays. Every array is [decision], in the file's order, unless it says otherwise."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oo_admin.tables.cells import Categories
from policies.algorithms.arrays import Bools, Floats, Ints

__all__ = ["Candidates", "Categories", "Column", "Flags", "Log", "Tips", "rows_of"]


@dataclass(frozen=True)
class Flags:
    codes: Ints  # 1 for yes, 0 for no


# A feature's values. Numbers are NaN, and codes -1, where one is missing.
Column = Floats | Flags | Categories


def rows_of(column: Column, index: Ints | Bools) -> Column:
    if isinstance(column, Categories):
        return Categories(column.codes[index], column.labels)
    return Flags(column.codes[index]) if isinstance(column, Flags) else column[index]


@dataclass(frozen=True)
class Tips:
    """The default features of some tasks."""

    priority: Ints  # 1 to 4
    overdue: Bools
    age_days: Floats

    def take(self, index: Ints | Bools) -> "Tips":
        return Tips(self.priority[index], self.overdue[index], self.age_days[index])


@dataclass(frozen=True)
class Candidates:
    """All decisions' candidates end to end: decision `i` has those from `offsets[i]` to `offsets[i + 1]`."""

    offsets: Ints  # [decision + 1]
    # Where the chosen one stands among its decision's candidates.
    chosen: Ints
    # [candidate], as codes of the log's actions; -1 for one that no decision chose.
    action: Ints
    # [candidate]; None unless every candidate has all three.
    tips: Tips | None = None
    # [candidate], by name: the features that `tips` does not hold.
    features: Mapping[str, Column] = field(default_factory=dict)

    @property
    def counts(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def chosen_index(self) -> Ints:
        """Where each chosen one stands among all candidates."""
        index: Ints = self.offsets[:-1] + self.chosen
        return index

    def take(self, rows: Bools) -> "Candidates":
        listed = rows.repeat(self.counts)
        offsets = np.append(0, np.cumsum(self.counts[rows]))
        features = {name: rows_of(column, listed) for name, column in self.features.items()}
        tips = self.tips and self.tips.take(listed)
        return Candidates(offsets, self.chosen[rows], self.action[listed], tips, features)

    @property
    def chosen_features(self) -> dict[str, Column]:
        index = self.chosen_index
        return {name: rows_of(column, index) for name, column in self.features.items()}


@dataclass(frozen=True)
class Log:
    """A part that is there has a value for every decision. Any gaps are noted below."""

    reward: Floats
    # What was chosen: a tip or an item.
    action: Categories | None = None
    # Above 0, at most 1.
    propensity: Floats | None = None
    user: Categories | None = None
    time: NDArray[np.datetime64] | None = None
    # What the person did, as values of `Action`, and after how long. Dwell is 0 where only `done` has one.
    # Either is -1 for a served decision that came without it.
    reaction: Ints | None = None
    dwell_ms: Ints | None = None
    hour: Ints | None = None
    # 0 is Monday, and -1 is for a served decision that came without one.
    weekday: Ints | None = None
    # The chosen tip.
    tip: Tips | None = None
    # By name: its features that `tip` does not hold.
    action_features: Mapping[str, Column] = field(default_factory=dict)
    candidates: Candidates | None = None
    # By header.
    context: Mapping[str, Column] = field(default_factory=dict)
    # The header in `context` of each feature of the moment or the user. Empty in logs from before features.
    context_headers: Mapping[str, str] = field(default_factory=dict)
    # By header: a target policy's probability of the logged action, from 0 to 1.
    extra: Mapping[str, Floats] = field(default_factory=dict)
    # In the serving log: the policy that decided, and how many of the user's rewards it had to learn from.
    logger: Categories | None = None
    earlier_rewards: Ints | None = None
    # Likewise `fatigue` and the chosen tip's `times_shown`, NaN where unknown. They are kept apart from the
    # features, since they follow from the logger's picks.
    memory: Mapping[str, Floats] | None = None
    # Sentences on what the import left out or derived, to be shown with anything made from the log.
    notes: tuple[str, ...] = ()
    # Likewise, on what may have been misread.
    warnings: tuple[str, ...] = ()
    # The reward's header, if it is named like a cost and nobody has said that more of it is better.
    cost_like_reward: str | None = None

    def __len__(self) -> int:
        return len(self.reward)

    def take(self, rows: Bools) -> "Log":
        """Some of the decisions. Categories keep all their labels."""

        def taken(part: Any) -> Any:
            if isinstance(part, Categories | Flags):
                return rows_of(part, rows)
            if isinstance(part, Mapping):
                return {header: taken(column) for header, column in part.items()}
            if isinstance(part, Tips | Candidates):
                return part.take(rows)
            return part[rows] if isinstance(part, np.ndarray) else part

        return Log(**{each.name: taken(getattr(self, each.name)) for each in fields(self)})
